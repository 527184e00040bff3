# shellcheck shell=bash
# For tests that look at a real terminal. Each terminal has a tmux server of its own.

terminals=0

terminal() {
	tmux -u -f /dev/null -S "$PWD/tmux.$terminals" "$@"
}

# finish takes the test's status from $?.
close_terminal() {
	local status=$?
	terminal kill-server || true
	set +e
	trap - ERR
	(exit "$status")
	finish
}

# in_terminal COLUMNS ROWS COMMAND...: starts it. A shell notes its process ID in the file pid, its exit
# status in the file status, and the terminal's modes before and after it.
in_terminal() {
	command -v tmux >/dev/null || skip "it needs tmux"
	[ -e /dev/pts/ptmx ] || skip "there are no pseudo-terminals here"
	((terminals == 0)) || terminal kill-server
	terminals=$((terminals + 1))
	rm -f pid status
	cat >session <<-'END'
		trap : INT QUIT
		echo 'what was there before'
		stty -g >modes.before
		sh -c 'echo $$ >pid; exec env --default-signal "$@"' sh "$@"
		status=$?
		stty -g >modes.after
		echo 'it has ended'
		echo $status >status.new && mv status.new status
		while [ -e session ]; do sleep 1; done
	END
	trap close_terminal EXIT
	terminal new-session -d -x "$1" -y "$2" bash session "${@:3}"
}

press() {
	terminal send-keys "$@"
}

shows() {
	terminal capture-pane -p >screen
	grep -Eq -- "$1" screen
}

# see PATTERN...: waits for each, and leaves the screen in the file screen.
see() {
	local pattern
	for pattern; do
		(eventually shows "$pattern") || fail "line ${BASH_LINENO[0]}: the screen is: $(<screen)"
	done
}

# assert_leaves STATUS: the command ends so, and the terminal is as it was.
assert_leaves() {
	eventually test -e status
	see '^it has ended'
	assert_equal "$(<status)" "$1"
	assert_has screen '^what was there before'
	assert_equal "$(<modes.after)" "$(<modes.before)"
	assert_equal "$(terminal display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
}
