# shellcheck shell=bash
# What each board's sinks and tracer options put in a capture, judged by perf and OpenCSD.

# Both list each jump once, with its count: the address after the branch, then the target. A branch
# has no target if a break comes right after it, and is no jump if it goes to the next instruction.
our_jumps() {
	sightline dump --ranges | awk '
		/^#/ { if ($3 != "timestamp:") delete end[$2]; next }
		$1 in end && end[$1] != $2 "" { count[end[$1] " " $2]++ }
		{ end[$1] = $3 "" }
		END { for (jump in count) print count[jump], jump }' | sort
}

perfs_jumps() {
	local count from to
	"$(outside current)/run" perf script --itrace=b -F ip,addr 2>perf.err | sort | uniq -c |
		while read -r count from _ to; do
			((0x$from == 0 || 0x$to == 0 || 0x$to == 0x$from + 4)) ||
				printf '%d %x %s\n' "$count" $((0x$from + 4)) "$to"
		done | sort
}

slow_test_a_current_perf_decodes_each_boards_capture_to_the_same_branches() {
	outside current >/dev/null
	for board in quad juno etb per-core-etr armv9 server; do
		traced --board $board -- "$GUESTS/family" 300
		assert_nothing_lost
		our_jumps >ours
		perfs_jumps >theirs
		[ "$(wc -l <ours)" -gt 200 ] || fail "$board: too few jumps"
		diff ours theirs >difference || fail "$board: $(head difference)"
	done
}

slow_test_each_option_on_each_kind_of_sink_gives_the_path_that_opencsd_finds() {
	local board terms
	while read -r board terms; do
		traced --board "$board" -e "cs_etm/$terms/u" -- "$GUESTS/family" 3000
		assert_equal "$(instructions_in work)" $((160 * 6001))
		assert_nothing_lost
		cmp <(sightline dump --ranges | grep -v '^#' | sort -s -k1,1) \
			<("$TOOLS/opencsd-judge" perf.data | grep -v '^#' | sort -s -k1,1)
	done <<-EOF
		quad retstack,@tmc_etf0
		juno cycacc,cc_threshold=4,timestamp=1
		etb branch_broadcast,retstack
		armv9 retstack,cycacc,timestamp=11
	EOF
}
