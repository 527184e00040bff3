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

test_inputs_that_fuzzing_found_are_survived() {
	local folder
	for folder in "$SOURCE"/tests/fuzz/found/*/; do
		survive replay "$(basename "$folder")" "$folder"* >>found
	done
	assert_has found 'holds no trace data'
}

test_block_ids_that_leap_ever_further_are_refused_before_memory_runs_out() {
	local id
	for id in $(seq 4000000 4000000 40000000); do
		words 0 4 "$id" 0 0x1000 0 0 0 0 0 0xd4000001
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
		COPIES=100 survive damage "$parser" "$parser"/* >outcomes
		while read -r all part nothing; do
			((all > 0 && part + nothing > 0)) || fail "$parser: $all, $part and $nothing"
		done <outcomes
	done
}

slow_test_most_of_ten_thousand_damaged_captures_give_something() {
	local all part nothing
	make_inputs perf
	COPIES=10000 survive damage perf perf/plain >outcomes
	read -r all part nothing <outcomes
	echo "$all gave everything, $part something and $nothing nothing"
	((part > 0 && all + part > 8000))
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
