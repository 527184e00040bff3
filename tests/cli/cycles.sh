# shellcheck shell=bash
# Traces that are weighed in cycles, and several events side by side.

trace_cycles() {
	sightline trace -q --core neoverse-v2 -e "cs_etm/cycacc${TERMS:-}/u" "$@"
}

test_a_traces_cycles_are_those_of_stat_in_every_view() {
	local program=("$GUESTS/bottlenecks" memory retiring) total
	stat_json --core neoverse-v2 -e cycles -- "${program[@]}"
	trace_cycles -- "${program[@]}"
	sightline report --event cycles --by function,line --total --json >report.json
	total=$(jq '.events[0].count' report.json)
	assert_near "$total" "$(count_of 0)" 0.01
	assert_json report.json ".event == \"cycles\" and .cycles == $total and (.functions | map(.cycles) | add == $total) and
		.functions[0].name == \"retiring\" and
		(.events[0] | .functions[0].name == \"memory\" and all(.functions, .images, .threads, .cpus; map(.self) | add == $total)) and
		all(.totals, .lines; map(.self) | add == $total)"
	local own
	own=$(jq '.events[0].functions[0].self' report.json)
	sightline calls --event cycles --json >out
	assert_json out ".tree[0].total == $total and any(.tree[]; .name == \"memory\" and .self == $own and .calls == 1)"
	sightline calls --event cycles --json memory >out
	assert_json out ".unit == \"cycles\" and .slowest.cycles == $own"
	sightline annotate --event cycles --json >out
	assert_json out ".functions[0] | .name == \"memory\" and (.code | map(.self) | add == $own)"
	sightline diff --event cycles --json perf.data perf.data >out
	assert_json out ".after == $total"
	assert_equal "$(sightline export --event cycles -f folded -o - | awk '{ sum += $NF } END { print sum }')" "$total"
	sightline annotate --event cycles >out
	assert_has out 'modelled for neoverse-v2'
	assert_has out 'spread evenly'
	assert_has out 'taken 19,999 of 20,000'
}

test_the_cycles_of_a_miss_stay_with_its_function_at_linuxs_threshold() {
	local fine
	trace_cycles -- "$GUESTS/bottlenecks" memory divide
	fine=$(sightline report --event cycles --json | jq '.totals[] | select(.name == "memory") | .self')
	TERMS=,cc_threshold=256 trace_cycles -- "$GUESTS/bottlenecks" memory divide
	assert_near "$(sightline report --event cycles --json | jq '.totals[] | select(.name == "memory") | .self')" "$fine" 0.1
}

test_two_stretches_of_time_add_up_to_all_the_cycles() {
	trace_cycles --migrate 20us -- "$BUILD/examples/phonebook" >/dev/null
	local middle
	middle=$(sightline calls --json insert | jq .median.start)ns
	total_of() { sightline report --event cycles --by thread --json "$@" | jq '.events[0].count'; }
	assert_equal $(($(total_of --time "0,$middle") + $(total_of --time "$middle,"))) "$(total_of)"
}

test_a_trace_without_cycle_counts_says_how_to_get_them() {
	sightline trace -q --board quad -- "$GUESTS/branches"
	assert_refuses 1 'trace with -e cs_etm/cycacc/' sightline report --event cycles
}

test_each_stall_and_miss_is_sampled_in_the_function_that_has_it() {
	local pair
	for pair in stall_frontend,stall_slot_frontend,l1i_cache_refill,l1i_tlb_refill:frontend \
		stall_backend_mem,l2d_cache_refill,ll_cache_miss_rd,l1d_tlb_refill,l2d_tlb_refill,dtlb_walk:memory \
		stall,stall_backend,stall_slot_backend,stall_slot,vfp_spec:divide branch-misses,op_spec:speculation; do
		stat_json --core neoverse-v2 -e "${pair%:*}" -- "$GUESTS/bottlenecks" "${pair#*:}"
		sightline record -q --core neoverse-v2 -e "${pair%:*}" -c 503 -- "$GUESTS/bottlenecks" "${pair#*:}"
		sightline report --json >out
		# shellcheck disable=SC2016
		assert_json out '[.events, $stat[0].events] | transpose | all(.[0].functions[0].name == $name and
			(.[0].count - .[1].count | fabs) <= 503 + .[1].count / 100)' --arg name "${pair#*:}" --slurpfile stat stat.json
	done
}

test_several_events_stand_side_by_side_for_functions_and_lines() {
	sightline record -q --board quad -e cycles,l1d_cache_refill,branch-misses -c 503 -- "$GUESTS/bottlenecks" memory speculation
	sightline report --by function,line --json >out 2>err
	# shellcheck disable=SC2016
	assert_json out '[.events[].count] as $counts | all(.functions, .lines; map([.events[].self]) | transpose | map(add) == $counts)'
	assert_json out '.functions[] | select(.name == "memory") | .events | .[1].self > 19000 and .[2].self < 600'
	sightline annotate --json memory >out 2>err
	assert_json out '.functions[0] | (.code | max_by(.events[1].self).text | startswith("ldr")) and
		(.lines | map(.events[1].self) | add) == .events[1].self'
	sightline report >out
	assert_has out '^ +cycles +l1d_cache_refill +branch-misses +Function$'
	assert_has out '^ +[0-9,]+ +[0-9,]+ +[0-9]{2},[0-9]{3} +speculation '
	sightline report --by line --event branch-misses >out
	assert_has out ' cycles +l1d_cache_refill +branch-misses +Line$'
	sightline annotate --event l1d_cache_refill >out
	assert_has out ' cycles +l1d_cache_refill +branch-misses +Address'
}

test_the_cycles_of_real_tracers_add_up_to_opencsds() {
	local capture
	need_shared
	for capture in snapshot/TC2 snapshot-ete/{maxspec0_commopt1,src_addr}; do
		trc_pkt_lister -ss_dir "$SHARED/captures/$capture" -decode_only -logstdout >listing
		sightline report --event cycles --json "$SHARED/captures/$capture" >out 2>err
		assert_json out "(.modelled | not) and .events[0].count > 7000 and
			.events[0].count == $(grep -v TIMESTAMP listing | sed -n 's/.*CC=\([0-9]*\).*/\1/p' | jq -s add)"
	done
}
