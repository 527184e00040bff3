# shellcheck shell=bash
# A capture states how it was made, in a way that perf passes over.

facts() {
	sightline dump "$@" 2>/dev/null | sed -n '/name=seal /d; /name=image /d; /name=model /d; /name=qemu /d; s/.* FACT name=\(.*\) value=/\1=/p' | paste -sd '|'
}

test_a_capture_states_what_was_traced() {
	local program=$GUESTS/known_counts
	traced --filter 'filter _start' --duty 12.5 -- "$program" 'two words' ''
	assert_equal "$(facts)" "version=1|board=quad|core=neoverse-n1|argument=$program|argument=two words|argument=|filter=filter _start|duty=12.5|instructions=1700007"
	traced --only _start --snapshot -- "$program"
	assert_equal "$(facts)" "version=1|board=quad|core=neoverse-n1|argument=$program|snapshot=|only=_start|instructions=1700007"
}

test_only_a_filter_that_was_used_counts_as_one() {
	sightline trace -q --board quad "$GUESTS/exit0" --filter
	sightline report >report.txt
	assert_lacks report.txt filtered
	sightline trace -q --board quad --filter 'filter _start' "$GUESTS/exit0"
	sightline report >report.txt
	assert_has report.txt filtered
}

test_the_library_invents_no_command_line() {
	"$BUILD/examples/trace-between" _start syscall:exit "$GUESTS/known_counts" one
	assert_equal "$(facts)" "version=1|board=quad|core=neoverse-n1|argument=$GUESTS/known_counts|argument=one|resume-on=_start|pause-on=syscall:exit|instructions=1700007"
	sightline report --json >report.json
	assert_json report.json ".command == \"$GUESTS/known_counts one\""
	perf script -i perf.data --itrace=i1000i -F ip >out 2>err
	assert_has out '[0-9a-f]'
}

test_a_recording_that_was_killed_has_its_facts() {
	local recorder
	sightline trace -q --board quad --filter 'filter main' -- "$GUESTS/marathon" 1000000000 &
	recorder=$!
	until [ -s perf.data ]; do
		kill -0 "$recorder"
		sleep 0.05
	done
	kill -KILL "$recorder"
	assert_exits 137 wait "$recorder"
	assert_equal "$(facts)" "version=1|board=quad|core=neoverse-n1|argument=$GUESTS/marathon|argument=1000000000|filter=filter main"
}

test_a_capture_that_states_no_facts_is_known_by_its_header() {
	local stored=$SOURCE/tests/stored
	assert_equal "$(facts "$stored/perf-1-filtered.data")" ''
	for file in perf-1-filtered.data facts-1.data; do
		sightline report --sysroot "$stored/snapshot-1" "$stored/$file" >report.txt
		assert_has report.txt filtered
		assert_has report.txt 'virtual board.*etb'
		sightline export --format flamegraph --sysroot "$stored/snapshot-1" -o flame.svg "$stored/$file"
		assert_lacks flame.svg "$file"
	done
}

# assert_perf_is_content PERF...: it reads perf.data with no warning, and keeps the facts when it copies it.
assert_perf_is_content() {
	"$@" script -i perf.data --itrace=i1000i -F ip >out 2>err
	assert_has out '[0-9a-f]'
	assert_equal "$(grep -v '^unwind: target platform' err)" ''
	"$@" inject -i perf.data -o copy.data 2>err
	assert_equal "$(grep -v '^unwind: target platform' err)" ''
	assert_equal "$(facts copy.data)" "$(facts)"
}

test_perf_passes_over_the_facts() {
	traced --filter 'filter _start' -- "$GUESTS/known_counts"
	assert_perf_is_content perf
}

slow_test_the_current_perf_passes_over_the_facts() {
	local current
	current=$("$SOURCE/scripts/outside" current)
	traced --filter 'filter _start' -- "$GUESTS/known_counts"
	assert_perf_is_content "$current/run" perf
}
