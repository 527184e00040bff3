# shellcheck shell=bash
# The decoder on random programs. Each seed is decoded counted and ordered, framed and raw, cut into
# pieces, with every instruction set and on several threads.

test_every_way_of_decoding_finds_the_path_that_ran() {
	"$TOOLS/decode-check" whole 1 25 >redone
	# Or threads would be right, but no faster.
	assert_equal "$(cat redone)" 0
}

test_every_way_of_decoding_agrees_on_damaged_trace() {
	"$TOOLS/decode-check" damaged 1 25 >redone
	[ "$(cat redone)" -gt 0 ] || fail "no slice had to be taken back, so that was not tried"
}

slow_test_every_way_of_decoding_agrees_on_many_more_seeds() {
	"$TOOLS/decode-check" whole 100 60 >/dev/null
	"$TOOLS/decode-check" damaged 100 60 >/dev/null
}

slow_test_neon_passes_the_same_tests() {
	local check=$BUILD/arm64/tests/tools/decode-check trace
	cross_make decode-check
	assert_equal "$(on_arm64 "$check" vectors | xargs)" "scalar neon"
	for trace in "$SOURCE"/tests/traces/*.trace; do
		on_arm64 "$check" "$trace"
	done
	on_arm64 "$check" whole 1 6 >/dev/null
	on_arm64 "$check" damaged 1 6 >/dev/null
}

# OpenCSD 1.3.3 predates some of the ETE captures; paths.tsv has what a newer one makes of those.
test_the_judge_and_the_decoder_agree_range_for_range_on_silicon() {
	need_shared
	local capture
	for capture in juno_r1_1 juno-uname-002 tc2-ptm-rstk-t32; do
		sightline dump --ranges "$SHARED/captures/snapshot/$capture" | grep -v '^#' | sort -s -k1,1 >ours
		"$TOOLS/opencsd-judge" "$SHARED/captures/snapshot/$capture" | sort -s -k1,1 >theirs
		cmp ours theirs
	done
}

slow_test_counts_are_exact_when_megabytes_of_code_are_hot() {
	aarch64-linux-gnu-gcc -nostdlib -static -DCALLS=200000 -o wide "$SOURCE/bench/guests/wide.S"
	sightline trace --board quad -- ./wide
	sightline report --json -j 2 >report.json
	assert_json report.json ".instructions == $("$TOOLS/opencsd-judge" --count perf.data)"
	assert_json report.json '.instructions == ([.functions[].instructions] | add)'
}
