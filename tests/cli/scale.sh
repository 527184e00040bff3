# shellcheck shell=bash
# Recording and decoding at a size where races, leaks and slow algorithms show.

# marathon ROUNDS: leaves the recorder's peak of memory in the file peak-ROUNDS.
marathon() {
	"$TOOLS/peak-memory" "peak-$1" sightline trace --timing off --board quad -- "$GUESTS/marathon" "$1" 2>err
	sightline report --strict --json >report.json
	assert_equal "$(($(instructions_in lap) + $(instructions_in stride)))" $((100 * $1 + 5))
	assert_equal "$(grep -Eo '[0-9,]+ instructions' err | tr -dc 0-9)" "$(jq .instructions report.json)"
	echo "$(jq .instructions report.json) instructions, $(stat -c %s perf.data) bytes, a peak of $(<"peak-$1") bytes"
	rm perf.data
}

slow_test_ten_billion_instructions_are_counted_exactly_in_flat_memory() {
	marathon 10000000
	marathon 100000000
	(($(<peak-10000000) > 1 << 20)) || fail "the memory was not measured"
	(($(<peak-100000000) < $(<peak-10000000) + (4 << 20))) || fail "memory grew with the run"
}

slow_test_more_threads_in_turn_than_there_are_segments_of_shared_memory_are_followed() {
	traced -- "$GUESTS/unruly" in-turn 4200
	assert_equal "$(instructions_in work)" $((4200 * 2001))
	assert_nothing_lost
}

# raced ARGUMENT...: on four threads under ThreadSanitizer, it prints what one thread does.
raced() {
	sightline "$@" -j 1 >alone
	# GCC 12's ThreadSanitizer cannot start where addresses are very random.
	assert_exits 0 setarch -R "$BUILD-threads/sightline" "$@" -j 4
	cmp alone out
}

slow_test_decoding_on_several_threads_has_no_race() {
	local capture format
	[ -x "$BUILD-threads/sightline" ] || skip "it needs the build that make test-full makes"
	setarch -R true || skip "it needs setarch -R"
	grep -qa __tsan_write8 "$BUILD-threads/sightline"
	# Long fragments of frames and of bare packets, which are sliced; and many short ones.
	sightline trace --timing off --board quad -o frames.data -- "$GUESTS/scenes" flood 300000 2>err
	sightline trace --timing off --board armv9 -o packets.data -- "$GUESTS/marathon" 300000 2>err
	sightline trace --timing off --board etb -o short.data -- "$GUESTS/family" 20000 2>err
	for capture in frames packets short; do
		raced report --json $capture.data
		raced report --by thread,function $capture.data
		for format in profile lcov; do
			raced export --format $format -o - $capture.data
		done
	done
}
