# shellcheck shell=bash
# browse and top, in a real terminal.

# row_of FUNCTION [REPORT OPTION...]: a pattern for its total, self, count and calls in the report.
row_of() {
	sightline report --top 0 "${@:2}" | awk -v name="$1" '$6 == name { print $1 " +" $3 " +[0-9,]+ +" $5 " .* " name "$" }' | grep .
}

test_browse_leads_from_a_function_to_its_callers_callees_and_code() {
	sightline trace -q --board quad -- "$GUESTS/inlined"
	in_terminal 120 30 sightline browse
	see "^$(sightline report --json | jq .instructions | sed -E ':a; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; ta') instructions"
	press / o u t e r Enter
	see "Functions with 'outer'" "$(row_of outer --total)"
	press +
	see '^- .* outer$' '%.*    main$'
	press Enter
	see 'Callers and callees of outer' "$(row_of main --callers outer)" 'middle \[inlined\]$'
	press a
	see 'in the code of outer' ' ret$' 'Runs +Address +Disassembly'
	press s
	see 'Line +Source' 'inlined\.c$'
	press / n o S u c h Enter
	see "No line has 'noSuch'"
	press q Down a
	see 'in the code of middle \[inlined\]'
	press q q I
	see "$(row_of outer --total --no-inline)"
	press Escape
	see '^Functions, by self'
	press '?'
	see 'Its callers and callees'
	press q q
	assert_leaves 0
}

test_browse_follows_calls_and_chooses_events_and_threads() {
	sightline record -q -g -c 200 -e instructions,branches --board quad -- "$GUESTS/family" 50
	in_terminal 100 20 sightline report --tui
	see ' samples of instructions'
	press Tab
	see "^$(sightline report --json | jq '.events[1].samples') samples of branches"
	press t
	see '^Threads'
	press Enter
	see '^\[thread [0-9]+\] Functions'
	press t s
	see '^Functions, by total'
	press q
	assert_leaves 0

	sightline trace -q --board quad -- "$GUESTS/requests"
	in_terminal 100 20 sightline browse --total
	see 'by total'
	press / _ s t a r t Enter a / / / Space s e r v e Enter Enter
	see 'in the code of serve'
	press q
	see 'in the code of _start'
	press q q
	assert_leaves 0
}

test_browse_fits_itself_to_the_window() {
	sightline trace -q --board quad -- "$GUESTS/requests"
	in_terminal 120 20 sightline browse
	see 'Instructions +Calls +Image +Function'
	terminal resize-window -x 44 -y 6
	see 'Self +Function$' '^Enter callers'
	assert_has screen ' serve$'
	terminal resize-window -x 3 -y 1
	press Down End a q
	terminal resize-window -x 100 -y 30
	see 'Instructions +Calls +Image +Function'
	eventually shows '^Enter callers.*quit'
	assert_has <(sed -n 30p screen) '^Enter callers'
	press q
	assert_leaves 0
}

test_a_signal_leaves_the_terminal_as_it_was() {
	local signal
	sightline trace -q --board quad -- "$GUESTS/requests"
	for signal in INT TERM HUP QUIT; do
		in_terminal 80 20 sightline browse
		see ' serve$'
		if [ $signal = INT ]; then press C-c; else kill -$signal "$(<pid)"; fi
		assert_leaves $((128 + $(kill -l $signal)))
	done
}

test_names_stay_text_in_browse_and_top() {
	local command name=$'<b>\e[2J\e]2;x\a%s\n漢'
	aarch64-linux-gnu-objcopy --redefine-sym "serve=$name" "$GUESTS/requests" $'a\e[1mb'
	sightline trace -q --board quad -- ./a?\[1mb
	for command in browse 'top -c 20 -g --board quad -- ./a?\[1mb'; do
		in_terminal 120 20 sh -c "exec sightline $command"
		see 'a\\x1b\[1mb +<b>\\x1b\[2J\\x1b\]2;x\\x07%s\\x0a漢$'
		press / '<' Enter a
		see 'in the code of <b>\\x1b\[2J'
		press q t
		see '% .* a\\x1b\[1mb \('
		[ "$(terminal display-message -p '#{pane_title}')" != x ]
		press q q
		assert_leaves 0
	done
}

test_browse_needs_a_terminal_and_something_to_show() {
	sightline trace -q --board quad -- "$GUESTS/requests"
	assert_refuses 1 "not a terminal; 'sightline report'" sightline browse
	assert_refuses 2 'with --tui' sightline report --tui --json
	in_terminal 100 10 sightline browse --tid 1
	assert_leaves 1
	sightline export -f profile -o saved
	in_terminal 100 10 sh -c 'exec sightline browse - <saved'
	see ' serve$'
	press q
	assert_leaves 0
}

# A program whose child works in first(), and in second() once the file go exists.
build_phases() {
	cat >phases.c <<-'END'
		#include <stdio.h>
		#include <unistd.h>
		volatile int v;
		__attribute__((noinline)) void first(void) { for (int i = 0; i < 100000; i++) v++; }
		__attribute__((noinline)) void second(void) { for (int i = 0; i < 100000; i++) v--; }
		int main(void) {
			puts("said at the start");
			fflush(stdout);
			pid_t parent = getpid();
			if (fork()) { while (access("stop", F_OK)) usleep(20000); return 7; }
			while (getppid() == parent && access("stop", F_OK)) {
				(access("go", F_OK) ? first : second)();
				usleep(20000);
			}
		}
	END
	"$1" -O1 -g -static -o phases phases.c
	mkdir temporary
}

is_empty() {
	[ -z "$(ls -A "$1")" ]
}

# By the time that first() has gone, so have the records of the mappings and the fork.
test_top_shows_only_what_is_recent_and_still_names_it() {
	build_phases aarch64-linux-gnu-gcc
	in_terminal 100 20 env TMPDIR="$PWD/temporary" sightline top -d 0.1 --last 0.3 --board quad -- ./phases
	see '^Live: .* samples of cycles \(modelled' ' phases +first$'
	assert_lacks screen 'said at the start'
	press f
	see '^Frozen'
	touch go
	press f
	eventually eval 'shows " phases +second$" && ! grep -q " first$" screen'
	(($(find temporary -type f | wc -l) <= 6)) # Three, but a file may be seen under two names.
	press q
	assert_leaves 0
	assert_has screen '^said at the start'
	is_empty temporary
}

test_top_ends_its_program_and_cleans_up_however_it_ends() {
	local signal
	build_phases aarch64-linux-gnu-gcc
	for signal in INT KILL; do
		in_terminal 100 20 env TMPDIR="$PWD/temporary" sightline top -d 0.1 --board quad -- ./phases
		see ' first$'
		if [ $signal = INT ]; then press C-c && assert_leaves 0; else kill -KILL "$(<pid)"; fi
		eventually is_empty temporary
	done
	touch stop
	assert_exits 7 sightline top --board quad -- ./phases
	assert_refuses 125 "no event 'cyclez'" sightline top -e cyclez --board quad -- ./phases
}

test_top_prints_what_record_and_report_would() {
	sightline record -q -c 50 -e instructions --board quad -- "$GUESTS/requests"
	sightline top --last 1000 -c 50 -e instructions --board quad -- "$GUESTS/requests" >out
	assert_has out "$(sightline report | awk '/ serve / { print $1 " +" $3 " +requests +serve$" }' | grep .)"
}

test_top_watches_a_program_on_this_machine() {
	build_phases gcc
	sightline record -q -o probe.data -- true 2>/dev/null || skip "perf events are not allowed here"
	sightline top -d 0.1 -z -- ./phases >out &
	eventually grep -q ' first$' out
	touch go
	eventually grep -q ' phases  *second$' out
	touch stop
	wait $! || [ $? = 7 ]
}
