# shellcheck shell=bash
# Every parser on input that is cut or damaged, and with allocations that fail. See tests/fuzz.

survive() {
	"$BUILD/tests/fuzz/survive" "$@"
}

test_each_harness_gets_something_out_of_each_good_input() {
	local parser
	for parser in "${PARSERS[@]}"; do
		make_inputs "$parser"
		survive replay "$parser" "$parser"/* >found
		assert_lacks found '^(0|refused.*)$'
	done
}

test_the_rarer_inputs_reach_what_they_are_for() {
	make_inputs perf
	sightline report --json perf/symbols >report.json
	assert_json report.json '[.functions[].name] == ["f"]'
	sightline export --trust --format folded -o folded perf/symbols
	assert_has folded ';g;f '
	sightline report --json perf/late >report.json
	assert_json report.json '.bytes.damaged == 0 and any(.events[]; .name == "a" and .samples == 1)'
}

test_inputs_that_fuzzing_found_are_survived() {
	local folder
	for folder in "$SOURCE"/tests/fuzz/found/*/; do
		survive replay "$(basename "$folder")" "$folder"* >>found
	done
	assert_equal "$(wc -l <found)" "$(find "$SOURCE/tests/fuzz/found" -type f | wc -l)"
}

test_block_ids_that_leap_ever_further_are_refused_before_memory_runs_out() {
	local id
	for id in $(seq 4000000 4000000 40000000); do
		feed_block "$id" 0x1000 0xd4000001
	done >leaps
	"$TOOLS/peak-memory" peak "$BUILD/tests/fuzz/survive" replay feed leaps >found
	assert_has found 'has overwritten'
	(($(<peak) < 400 << 20)) || fail "it took $(<peak) bytes"
}

# 18 instructions in two fragments, and two samples between them.
test_a_capture_cut_at_any_byte_gives_all_that_came_before() {
	local dialect
	make_inputs perf
	for dialect in plain pipe; do
		survive cut perf perf/$dialect | tee /dev/stderr >found
		assert_equal "$(cut -d ' ' -f 1 found | xargs)" '12 13 14 20'
	done
}

test_no_damaged_copy_crashes_a_parser_and_some_still_give_everything() {
	local parser all part nothing
	for parser in "${PARSERS[@]}"; do
		[ "$parser" != syntax ] || continue # Next to no damaged text means the same.
		make_inputs "$parser"
		COPIES=50 survive damage "$parser" "$parser"/* >outcomes
		read -r all part nothing < <(awk '{ a += $1; b += $2; c += $3 } END { print a, b, c }' outcomes)
		((all > 0 && part + nothing > 0)) || fail "$parser: $all, $part and $nothing"
	done
}

# Two CPUs that each have twenty fragments of 12 instructions, and as many samples.
long_script() {
	printf '%s\n' 'tracer cpu=0' 'tracer cpu=1' 'comm loops pid=7' "$(map_loop three)"
	for _ in {1..20}; do
		printf 'trace sync tid:7 go:0x1000 EEEE cpu=%d\nsample 0x1000\n' 0 1
	done
}

# check_bursts COPIES [DIALECT]: a burst touches two records, which hold a fragment and a sample at
# the most. The header, the tracers and the mapping come first, and all else depends on them.
check_bursts() {
	local first all touched more early
	long_script | forge "${@:2}"
	first=$(sightline dump | awk '/ AUXTRACE / && !seen++ { print $1 }')
	COPIES=$1 survive burst perf perf.data >outcomes
	read -r all touched more early < <(awk -v first=$((0x$first)) '
		{ count[$2 == 520 ? 0 : $2 >= 520 - 13 ? 1 : $1 >= first ? 2 : 3]++ }
		END { print count[0] + 0, count[1] + 0, count[2] + 0, count[3] + 0 }' outcomes)
	echo "${2:-file}: $all gave everything, $touched all that was not hit," \
		"$early less as the description was hit, and $more less"
	((touched > $1 / 10 && more <= $1 / 100))
}

test_damage_costs_only_the_records_that_it_touches() {
	check_bursts 500
	check_bursts 500 pipe
}

slow_test_ten_thousand_damaged_captures_give_what_is_intact() {
	check_bursts 10000
	check_bursts 10000 pipe
}

# overwrite RECORD NUMBER OFFSET BYTES: in the NUMBERth record of that name.
overwrite() {
	local at
	at=$(sightline dump | awk -v name="$1" -v number="$2" '$2 == name && ++seen == number { print $1 }')
	printf %b "$4" | dd of=perf.data bs=1 seek=$((0x$at + $3)) conv=notrunc status=none
}

test_a_damaged_size_does_not_swallow_the_records_after_it() {
	local dialect
	for dialect in plain pipe unfinished; do
		long_script | forge $dialect
		overwrite AUXTRACE 9 12 '\1'
		overwrite SAMPLE 3 6 '\3\7'
		sightline report --json >report.json
		assert_json report.json '.instructions == 480 and .samples == 39 and .bytes.damaged > 0'
	done
}

test_a_damaged_description_of_one_tracer_leaves_the_other_whole() {
	long_script | forge
	overwrite AUXTRACE_INFO 1 20 '\377' # The version.
	overwrite AUXTRACE_INFO 1 60 '\377' # The first tracer's length.
	sightline report --json >report.json
	assert_json report.json '[.streams[] | [.cpu, .instructions]] == [[1, 240]] and .samples == 40'
	assert_exits 3 sightline report --strict
}

test_a_snapshot_that_lacks_one_buffer_gives_the_others() {
	cp -r "$SOURCE/tests/stored/snapshot-1" snap
	sightline report --json snap >whole.json
	sed -i 's/^buffers=.*/&, other/; $a [other]\nfile=gone.bin' snap/trace.ini
	assert_exits 3 sightline report --json --strict snap
	assert_json out ".cut_short and .instructions == $(jq .instructions whole.json)"
}

test_a_flood_of_damaged_records_is_one_line() {
	{ long_script && printf 'lost 1\n%.0s' {1..1000}; } | forge pipe
	{ words 0 0 && tail -c 224 perf.data; } | "$BUILD/tests/fuzz/repeat" 1000 >flood
	cat flood >>perf.data
	assert_refuses 0 'incomplete' sightline export --trust --format folded -o folded
	assert_equal "$(<folded)" 'loops;three 480'
}

test_a_failed_allocation_comes_back_as_an_error() {
	local parser
	for parser in "${PARSERS[@]}"; do
		make_inputs "$parser"
		survive starve "$parser" "$parser"/* >faults
		assert_lacks faults '^0$'
		echo "$parser: $(awk '{ sum += $1 } END { print sum }' faults) allocations failed"
	done
}

test_the_program_ignores_the_signals_that_it_would_in_a_bare_run() {
	local ignored command
	cat >ignored.c <<-'END'
		#include <signal.h>
		#include <stdio.h>
		int main(void)
		{
			struct sigaction action;
			for (int i = 1; i < 32; i++)
				if (!sigaction(i, 0, &action) && action.sa_handler == SIG_IGN)
					printf("%d ", i);
			return 7;
		}
	END
	aarch64-linux-gnu-gcc -static -o guest ignored.c
	for ignored in 2 '12 15 17' '1 2 3 10 12 13 14 15 17 24 25'; do
		local ignoring=(env --default-signal --ignore-signal="${ignored// /,}")
		for command in trace record stat; do
			assert_exits 7 "${ignoring[@]}" sightline $command --board quad -o "$command.out" -- ./guest
			assert_equal "$(xargs <out)" "$ignored"
		done
		"${ignoring[@]}" grep SigIgn /proc/self/status >bare
		"${ignoring[@]}" sightline stat --board host -e task-clock -o result -- grep SigIgn /proc/self/status >out
		assert_equal "$(cat out)" "$(cat bare)"
	done
}
