# shellcheck shell=bash
# However a command ends, what it wrote can be read, and nothing else is left of it.

# Starts tracing a program whose child and daemon sleep, and returns once they do. Sets $recorder,
# which leads a process group, and $family, the program first.
start_sleepers() {
	mkdir run temporary
	mkfifo input output
	TMPDIR=$PWD/temporary setsid env --default-signal \
		sightline trace --board quad -m ,64K -o run/perf.data -- "$GUESTS/unruly" sleepers 3000 <input >output 2>err &
	recorder=$!
	exec 3>input 4<output
	mapfile -t -n 3 -u 4 family
	assert_equal ${#family[@]} 3
	subreaper=$(awk '$1 == "PPid:" { print $2 }' "/proc/${family[0]}/status")
	segments >made
	assert_has made .
	eventually has_work
}

has_work() {
	sightline report --json run/perf.data >report.json 2>/dev/null && (($(instructions_in work) > 0))
}

segments() {
	awk -v maker="$recorder" '$5 == maker' /proc/sysvipc/shm
}

is_all_gone() {
	local pid
	for pid in "$subreaper" "${family[@]}"; do
		! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
	done
	[ -z "$(segments)" ]
}

assert_only_the_capture_is_left() {
	eventually is_all_gone
	assert_equal "$(find run temporary -mindepth 1)" run/perf.data
	has_work
}

test_kill_9_leaves_no_sleeping_descendant() {
	start_sleepers
	kill -KILL "$recorder"
	assert_only_the_capture_is_left
}

test_kill_9_of_the_process_group_leaves_no_daemon() {
	start_sleepers
	kill -KILL -- "-$recorder"
	assert_only_the_capture_is_left
}

test_ctrl_c_leaves_no_daemon_that_ignores_it() {
	start_sleepers
	kill -INT "$recorder"
	assert_exits 130 wait "$recorder"
	assert_only_the_capture_is_left
	assert_equal "$(instructions_in work)" 6000001
}

test_each_signal_that_asks_for_an_end_gets_a_finished_capture() {
	local signal
	ulimit -c 0
	for signal in HUP QUIT USR1 ALRM XCPU; do
		rm -rf run temporary input output
		start_sleepers
		kill -KILL "${family[@]:1}"
		kill -"$signal" "$recorder"
		assert_exits $((128 + $(kill -l "$signal"))) wait "$recorder"
		assert_only_the_capture_is_left
		assert_equal "$signal $(instructions_in work)" "$signal 6000001"
		assert_nothing_lost
	done
}

test_kill_9_on_the_host_ends_a_program_that_was_started_but_not_one_that_was_joined() {
	local count=(sightline stat --board host -e task-clock:u) program watcher
	need_perf_events
	mkfifo output
	"${count[@]}" -- sh -c 'echo $$; exec sleep 100' >output &
	recorder=$!
	read -r program <output
	"${count[@]}" -p "$program" -I 10 2>joined &
	watcher=$!
	eventually grep -q task-clock joined
	kill -KILL "$watcher"
	assert_exits 137 wait "$watcher"
	assert_has "/proc/$program/status" '^State:.[^Z]'
	kill -KILL "$recorder"
	subreaper=$recorder family=("$program")
	eventually is_all_gone
}

# A program of the host's makes the board warn while the capture is open.
test_a_warning_that_has_nowhere_to_go_does_not_harm_the_capture() {
	local run=(env --default-signal sightline trace --board quad -- "$GUESTS/unruly" foreign 1)
	[ "$(uname -m)" != aarch64 ] || skip "it needs a host that is not AArch64"
	assert_exits 0 "${run[@]}"
	assert_has err 'not AArch64'
	mkfifo pipe
	exec 3<>pipe
	exec 4>pipe 3<&-
	"${run[@]}" 2>&4
	sightline report --strict >out
	"${run[@]}" <&- 2>&-
	sightline report --strict >out
	"${run[@]}" <&- >&- 2>&-
	sightline report --strict >out
}

test_a_killed_qemu_leaves_all_that_it_had_run() {
	start_sleepers
	kill -KILL "${family[@]}"
	assert_exits 137 wait "$recorder"
	assert_only_the_capture_is_left
	assert_equal "$(instructions_in work)" 6000001
	assert_nothing_lost
}

test_a_killed_subreaper_takes_the_program_with_it_and_the_capture_is_finished() {
	start_sleepers
	kill -KILL "$subreaper" "${family[@]:1}"
	assert_exits 137 wait "$recorder"
	assert_only_the_capture_is_left
	assert_equal "$(instructions_in work)" 6000001
}

test_a_disk_that_fills_leaves_no_sleeping_descendant() {
	start_sleepers
	prlimit --pid "$recorder" --fsize="$(stat -c %s run/perf.data)"
	echo >&3
	assert_exits 125 wait "$recorder"
	assert_only_the_capture_is_left
}

test_a_signal_that_the_program_sends_to_its_parent_reaches_the_recorder() {
	STATUS=143 traced -- "$GUESTS/unruly" parent 1
	assert_equal "$(instructions_in work)" 2001
}

test_the_status_is_passed_on_although_sigchld_is_ignored() {
	assert_exits 42 env --ignore-signal=CHLD sightline trace --board quad -- "$GUESTS/exit42"
}

test_the_status_is_passed_on_by_the_host_although_sigchld_is_ignored() {
	need_perf_events
	assert_exits 42 env --ignore-signal=CHLD sightline stat --board host -e task-clock:u -- sh -c 'exit 42'
}

test_a_child_that_is_stopped_at_birth_does_not_hold_up_its_parent() {
	traced -- "$GUESTS/unruly" stopped 10
	assert_equal "$(instructions_in work)" $((10 * 2001))
}

test_an_export_that_is_killed_or_fills_the_disk_leaves_the_earlier_file() {
	local export=(prlimit --fsize=1000 sightline export --format html -o run/link)
	traced -- "$GUESTS/branches"
	mkdir run
	echo earlier >run/page
	ln -s page run/link
	assert_refuses 1 'File too large' env --ignore-signal=XFSZ "${export[@]}"
	assert_equal "$(find run -mindepth 1 | sort | xargs) $(<run/page)" "run/link run/page earlier"
	assert_exits 153 env --default-signal=XFSZ "${export[@]}"
	assert_equal "$(<run/page)" earlier
	# Elsewhere a draft must have a name.
	if [[ $(stat -f -c %T run) == @(ext2/ext3|tmpfs|xfs|btrfs) ]]; then
		assert_equal "$(find run -mindepth 1 | sort | xargs)" "run/link run/page"
	fi
	sightline export --format html -o run/link
	assert_equal "$(readlink run/link)" page
	assert_has run/page '</html>'
}

test_an_export_that_is_killed_or_fills_the_disk_leaves_no_folder() {
	local export=(prlimit --fsize=1000 sightline export --format snapshot -o run/snap/)
	traced -- "$GUESTS/branches"
	mkdir run
	assert_refuses 1 'File too large' env --ignore-signal=XFSZ "${export[@]}"
	assert_equal "$(ls -A run)" ''
	assert_exits 153 env --default-signal=XFSZ "${export[@]}"
	[[ $(stat -f -c %T run) == @(ext2/ext3|tmpfs|xfs|btrfs) ]] || skip "it needs O_TMPFILE"
	assert_equal "$(ls -A run)" ''
}

test_every_kind_of_capture_is_for_its_owner_alone() {
	local format
	umask 0
	mkdir run
	sightline record --board quad -o run/samples.data -- "$GUESTS/branches" 2>err
	sightline record --board quad -o run/samples.apc -- "$GUESTS/branches" 2>err
	traced -- "$GUESTS/branches"
	for format in bundle snapshot; do
		sightline export --format $format -o run/$format
	done
	sightline export --format perf-brstack -c 100 -o run/brstack
	assert_equal "$(stat -c %a run/* | xargs)" "600 600 700 600 700"
}

# scribble WHICH FROM SIZE BYTE: sets $status. Whatever that is, what came before is in the capture.
scribble() {
	status=0
	timeout -s KILL 120 sightline trace --board quad -- "$GUESTS/scribbler" "$@" 2>err || status=$?
	[[ $status == @(0|125) ]] || fail "$*: exit $status: $(<err)"
	[ "$status" = 0 ] || assert_has err 'has overwritten'
	sightline report --json >report.json
	assert_equal "$* $(instructions_in before)" "$* 2001"
}

test_a_program_that_overwrites_its_feed_gets_an_error_and_a_capture() {
	local byte
	for byte in 0 255 -1; do
		scribble feed 0 8192 $byte
		assert_equal "$status" 125
		scribble control 0 65536 $byte
		assert_equal "$status" 125
	done
}

# The writer's counts; its flags; each head and tail; then events, code and blocks.
slow_test_no_part_of_a_feed_can_be_overwritten_so_that_the_board_hangs() {
	local byte place
	for byte in 0 1 -1; do
		for place in {0,8,16,24,32,64,68,72}\ 4 {4224..4672..64}\ 8 '4736 190000' '200000 250000' '470000 1000000'; do
			# shellcheck disable=SC2086
			scribble feed $place $byte
		done
	done
}
