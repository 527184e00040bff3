# shellcheck shell=bash
# Recording branches on the board, with BRBE and with SPE, and the profiles that they make.

# A sample for every 32nd taken branch: its stack then has just those since the sample before.
EVERY_BRANCH=(-e pc_write_retired -c 32)

# entries: a line for each record of perf.data, as perf has it: source, target, prediction, cycles, type.
entries() {
	perf script -f -F brstack 2>perf.err | tr -s ' ' '\n' | awk -F / 'NF > 2 { print $1, $2, $3, $6, $7 }'
}

# edges CAPTURE: the taken branches of its BOLT profile, with their counts.
edges() {
	sightline export -f bolt -o edges.bolt "$1" 2>/dev/null
	awk '$1 == "B" { print $2, $3, $4 }' edges.bolt
}

test_stacks_that_follow_each_other_hold_every_branch_of_the_trace() {
	sightline trace -q --board quad -o trace.data -- "$GUESTS/branches"
	sampled perf.data -b "${EVERY_BRANCH[@]}" -- "$GUESTS/branches"
	# The last few are in no sample.
	awk 'NR == FNR { left[$1 " " $2] += $3; next } { left[$1 " " $2] -= $3; seen += $3 }
		END { for (edge in left) { if (left[edge] < 0) exit 1; missed += left[edge] } exit missed >= 32 || seen < 1000 }
	' <(edges trace.data) <(edges perf.data)
	assert_equal "$(entries | wc -l)" $((32 * $(jq .samples report.json)))
}

test_records_have_the_cycles_and_mispredictions_of_the_timing_model() {
	sampled perf.data -b "${EVERY_BRANCH[@]}" -- "$GUESTS/bottlenecks" speculation speculation
	sightline stat --board quad --json -e cycles,br_mis_pred_retired -- "$GUESTS/bottlenecks" speculation speculation >counts.json
	entries >records
	# The oldest record of each stack has no cycles. Half the random branches are not taken.
	assert_near "$(awk '{ sum += $4 } END { print sum * 32 / 31 }' records)" "$(jq '.events[0].count' counts.json)" 3
	assert_near "$(grep -c ' M ' records)" "$(jq '.events[1].count / 2' counts.json)" 5
	edges perf.data >/dev/null
	assert_equal "$(awk '$1 == "B" { sum += $5 } END { print sum }' edges.bolt)" "$(grep -c ' M ' records)"

	sampled perf.data -b --timing off "${EVERY_BRANCH[@]}" -- "$GUESTS/uses_libc"
	assert_equal "$(entries | cut -d ' ' -f 3,4 | sort -u)" '- 0'
}

test_each_filter_keeps_its_kinds_of_branch() {
	local filter
	for filter in 'any:CALL COND IND IND_CALL RET UNCOND' 'any_call,u:CALL IND_CALL' any_ret:RET \
		'cond,ind_jmp:COND IND' call:CALL ind_call:IND_CALL any,k:; do
		assert_exits 0 sightline record --board armv9 -j "${filter%:*}" "${EVERY_BRANCH[@]}" -- "$GUESTS/uses_libc"
		assert_equal "$(entries | cut -d ' ' -f 5 | sort -u | xargs)" "${filter#*:}"
	done
}

test_a_stack_begins_again_when_threads_are_switched() {
	local first second
	quad_with '/ { pmu { sightline,branch-records = <64>; }; };'
	# Its loop fills the buffer several times between samples, so only a switch leaves a stack short.
	assert_exits 0 sightline record --board board.dtb -a --migrate 1us -b -e instructions -c 997 -- "$GUESTS/neighbours" threads 64
	perf script -f -F brstack 2>perf.err >stacks
	read -r first second < <(awk '{ full += NF == 64; cut += NF < 64 } END { print full, cut }' stacks)
	((first > 100 && second > 100)) || fail "$first stacks are full, and $second were begun again"
}

test_a_board_without_branch_records_says_so() {
	assert_refuses 125 'no branch records.*such as quad' sightline record --board juno -b -- "$GUESTS/exit0"
	assert_refuses 125 'sample a hardware event' sightline record --board quad -b -e cpu-clock -- "$GUESTS/exit0"
	assert_refuses 125 'no transactions, call stacks' sightline record --board quad -j stack -- "$GUESTS/exit0"
	quad_with '/ { pmu { sightline,branch-records = <48>; }; };'
	assert_refuses 125 'must be 8, 16, 32 or 64' sightline record --board board.dtb -b -- "$GUESTS/exit0"
}

test_spe_gives_branches_that_were_not_taken_too() {
	sampled perf.data -e arm_spe/branch_filter=1/ -c 256 -- "$GUESTS/bottlenecks" speculation speculation
	sightline report -b --json >branches.json
	perf report -f -D 2>/dev/null >packets
	assert_json branches.json "[.branches[].records] | add == $(grep -c ' TGT 0x' packets)"
	assert_json branches.json "[.branches[].mispredicted] | add == $(grep -c ' MISPRED' packets)"
	assert_json branches.json "[.branches[] | select(.taken | not).records] | add == $(grep -c ' NOT-TAKEN' packets)"
	assert_exits 0 sightline report -b --top 0
	assert_has out 'speculation .*, not taken$'
}

test_a_selection_of_spes_branches_makes_no_profile() {
	local term
	for term in event_filter=0x80 min_latency=2 inv_event_filter=0x40; do
		sampled perf.data -e "arm_spe/branch_filter=1,$term/" -c 256 -- "$GUESTS/bottlenecks" speculation
		assert_refuses 1 'needs a fair sample' sightline export -f bolt -o none
	done
}

slow_test_a_current_perf_reads_the_same_branches() {
	local current
	current=$(outside current)
	sampled perf.data -b "${EVERY_BRANCH[@]}" -- "$GUESTS/uses_libc"
	entries >ours
	"$current/run" perf script -f -F brstack 2>perf.err | tr -s ' ' '\n' |
		awk -F / 'NF > 2 { print $1, $2, $3, $6, $7 }' | cmp ours -
}

slow_test_clang_and_bolt_take_profiles_from_brbe_and_from_spe() {
	local tokens=$SOURCE/examples/guests/tokens.c how
	clang --target=aarch64-linux-gnu -O2 -gdwarf-4 -fdebug-info-for-profiling -Wl,-q -o program "$tokens"
	traced --timing off -- ./program
	sightline export -f llvm-prof -o exact
	for how in '-b -e pc_write_retired -c 1009' '-e arm_spe/branch_filter=1/ -c 256'; do
		# shellcheck disable=SC2086 # Several words.
		sampled perf.data $how -- ./program
		assert_exits 0 sightline export -f llvm-prof -o estimated
		assert_has err 'the counts are estimates'
		llvm-profdata overlap --sample exact estimated >similarity
		assert_has similarity 'Whole program profile similarity: (9[0-9]|100)\.'
		clang --target=aarch64-linux-gnu -O2 -g -fprofile-sample-use=estimated -S -emit-llvm -o tuned.ll "$tokens"
		assert_has tuned.ll '"branch_weights", i32 [1-9][0-9]{2,}, i32 [1-9][0-9]{2,}'

		sightline export -f bolt -o profile.bolt
		llvm-bolt-19 program -pa -p profile.bolt -o bolted -reorder-blocks=ext-tsp >log 2>&1
		assert_has log 'traces mismatching disassembled function contents: [0-9]+ \(0\.0%\)'
		llvm-bolt-19 -aggregate-only program -pa -p profile.bolt -o profile.fdata >log 2>&1
		awk '{ missed += $7 } END { exit missed < 100 }' profile.fdata
	done
}
