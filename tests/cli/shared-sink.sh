# shellcheck shell=bash
# From a shared sink, Linux can deliver old trace or zeroes in place of what ran: see docs/vm.md.

# two_alike CONFIG CPU [SECOND]: two fragments, by default equal, between which a thread comes to that CPU.
two_alike() {
	cat <<-END
		tracer cpu=0 id=0x10 config=$1
		tracer cpu=1 id=0x12 config=$1
		comm loops pid=7 cpu=0
		$(map_loop three)
		switch out
		trace sync tid:7 ts:5 go:0x1000 EEEE id=0x10
		switch cpu=$2
		switch out
		trace ${3:-sync tid:7 ts:5 go:0x1000 EEEE id=0x10}
		trace sync tid:7 ts:9 go:0x1000 EE id=0x10
	END
}

test_a_fragment_that_comes_again_from_a_shared_sink_is_a_loss_and_counts_once() {
	two_alike 0x840 1 | forged
	assert_counts three=18
	assert_json report.json '.gaps.lost == 1'
}

test_equal_fragments_from_one_cpu_or_with_no_timestamps_both_count() {
	two_alike 0x840 0 | forged
	assert_counts three=30
	assert_nothing_lost
	two_alike 0x40 1 | forged
	assert_counts three=30
	assert_nothing_lost
}

# in_turns FRAGMENT...: a thread comes to the other CPU before each.
in_turns() {
	local fragment
	cat <<-END
		tracer cpu=0 id=0x10 config=0x840
		tracer cpu=1 id=0x12 config=0x840
		comm loops pid=7 cpu=0
		$(map_loop three)
	END
	for fragment; do
		printf 'switch cpu=1\nswitch cpu=0\ntrace sync tid:7 %s id=0x10\n' "$fragment"
	done
}

test_a_fragment_that_comes_three_times_counts_once() {
	local old='ts:5 go:0x1000 EEEE'
	in_turns "$old" "$old" "$old" 'ts:9 go:0x1000 EE' | forged
	assert_counts three=18
	assert_json report.json '.gaps.lost > 0'
}

test_equal_fragments_both_count_on_a_board_whose_clock_stands_still() {
	local time
	for time in 0 5; do
		in_turns "ts:$time go:0x1000 EEEE" "ts:$time go:0x1000 EEEE" "ts:$time go:0x1000 EE" | forged
		assert_counts three=30
		assert_nothing_lost
	done
}

test_equal_fragments_both_count_if_they_came_before_the_clock_started_or_hold_no_time() {
	local stamp
	for stamp in ts:0 ''; do
		in_turns "$stamp go:0x1000 EEEE" "$stamp go:0x1000 EEEE" 'ts:5 go:0x1000 E ts:9 E' | forged
		assert_counts three=30
		assert_nothing_lost
	done
}

test_a_blank_fragment_from_a_shared_sink_is_a_loss() {
	# The bytes go in as they are, and a format that is not "raw" stands for frames.
	two_alike 0x840 1 "x:$(printf %064d 0) raw flags=0x200" | forged
	assert_counts three=18
	assert_json report.json '.gaps.lost == 1'
}
