# shellcheck shell=bash
# stat on a virtual board, with the core PMU. known_counts.S derives the numbers.

EXACT=instructions,ld_retired,st_retired,branches,br_immed_retired,pc_write_retired
KNOWN='[1700007, 300000, 300000, 400000, 300000, 299999]'

assert_known_counts() {
	assert_json stat.json "[.events[:6][].count] == $KNOWN"
	assert_json stat.json 'all(.events[:6][]; .state == "counted" and (.modelled | not))'
}

test_known_counts_are_exact_on_quad_and_juno() {
	for board in quad juno; do
		stat_json --board $board -e $EXACT,cycles -- "$GUESTS/known_counts"
		assert_known_counts
		assert_json stat.json ".source == \"$board\""
		assert_json stat.json '.events[6] | .count > 1700007 and .modelled'
	done
}

test_every_board_counts_instructions() {
	for board in etb per-core-etr armv9 mixed server; do
		stat_json --board $board -e instructions -- "$GUESTS/exit0"
		assert_equal "$(count_of 0)" 3
	done
}

test_exceptions_and_returns_are_exact() {
	stat_json --board quad -e exc_svc,br_return_retired,exc_dabort -- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] == [1, 100000, 0]'
}

test_big_and_little_counts_add_up_without_scaling() {
	stat_json --board juno --migrate 100us --per-cluster -e $EXACT -- "$GUESTS/known_counts"
	assert_known_counts
	assert_json stat.json '[.clusters[].events[0].count] | min > 0 and add == 1700007'

	stat_json --board juno --migrate 100us -e armv8_cortex_a57/inst_retired/ \
		-e armv8_cortex_a53/inst_retired/ -- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] | min > 0 and add == 1700007'
	assert_json stat.json 'all(.events[]; .state == "counted" and .enabled == .running)'
}

test_per_cpu_counts_add_up_to_the_total() {
	stat_json --board quad --migrate 100us --per-cpu -e $EXACT -- "$GUESTS/known_counts"
	assert_known_counts
	assert_json stat.json '[.cpus[].events[0].count] | length == 4 and min > 0 and add == 1700007'
}

test_cpu_wide_counts_survive_hotplug() {
	stat_json --board quad -a --migrate 50us --hotplug off:1@300us,on:1@700us -e $EXACT \
		-- "$GUESTS/known_counts"
	assert_known_counts
}

test_children_are_counted_unless_per_thread() {
	local parent
	stat_json --board juno --per-thread -e instructions \
		-- "$GUESTS/count_children" "$GUESTS/known_counts"
	assert_json stat.json '.events[0].count | . > 1000 and . < 500000'
	parent=$(count_of 0)
	stat_json --board quad -e instructions -- "$GUESTS/count_children" "$GUESTS/known_counts"
	assert_near $(($(count_of 0) - parent)) $((3 * 1700007)) 1
}

test_a_counter_started_near_its_limit_loses_nothing() {
	quad_with '/ { pmu { sightline,headroom = <999>; }; };'
	stat_json --board board.dtb -e $EXACT -- "$GUESTS/known_counts"
	assert_known_counts
	stat_json --board board.dtb -e instructions,exc_irq -- "$GUESTS/known_counts"
	assert_json stat.json '.events[1].count >= 1700'
}

test_cache_events_change_no_other_count() {
	local events=instructions,ld_retired,cycles,branch-misses
	stat_json --board quad -e $events -- "$GUESTS/memory_walk" chase 65536 64 20
	mv stat.json alone.json
	stat_json --board quad -e $events,l2d_cache_refill -- "$GUESTS/memory_walk" chase 65536 64 20
	assert_json stat.json "[.events[:4][].count] == $(jq -c '[.events[].count]' alone.json)"
}

test_raw_events_terms_groups_and_modifiers() {
	stat_json --board quad -e '{r8:u,armv8_pmuv3/event=8,long/},instructions:k,cpu/r6,name=mine/' \
		-- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] == [1700007, 1700007, 0, 300000]'
	assert_json stat.json '.events[0].name == "r8:u" and .events[3].name == "mine"'
}

test_a_group_that_cannot_fit_is_refused() {
	assert_refuses 125 'more than the 6 counters' \
		sightline stat --board quad -e "{$EXACT,r8}" -- "$GUESTS/exit0"
}

test_too_many_events_take_turns_and_are_marked_as_scaled() {
	local walk=("$GUESTS/memory_walk" read 4096 8 60000)
	stat_json --board quad -e $EXACT,r8,r6 -- "${walk[@]}"
	assert_json stat.json 'all(.events[]; .state == "multiplexed" and .running < .enabled)'
	assert_json stat.json '.events[1].unscaled < .events[1].count'
	assert_near "$(count_of 1)" $((512 * 60000)) 2
	assert_exits 0 sightline stat --board quad -e $EXACT,r8,r6 -- "${walk[@]}"
	assert_has err 'ld_retired +estimate .*scaled from [0-9.]+%'
}

test_not_counted_is_never_printed_as_zero() {
	local events=$EXACT,r8,bus-cycles
	stat_json --board quad -e $events -- "$GUESTS/exit0"
	assert_json stat.json '[.events[6:][] | .count, .state] == [null, "multiplexed", null, "unsupported"]'
	assert_exits 0 sightline stat --board quad -e $events -- "$GUESTS/exit0"
	assert_has err '<not counted> +r8'
	assert_has err '<not supported> +bus-cycles'
}

test_a_pinned_event_that_does_not_fit_is_a_conflict() {
	stat_json --board quad -e "{$EXACT}:D,r8:D" -- "$GUESTS/known_counts"
	assert_known_counts
	assert_json stat.json '.events[6] | .count == null and .state == "conflict"'
}

test_an_event_that_the_board_never_raises_is_called_out() {
	stat_json --board quad -e r1f7 -- "$GUESTS/exit0"
	assert_has err 'nothing on the board raises r1f7'
}

test_rerun_counts_in_full_when_counters_run_out() {
	for board in quad juno; do
		stat_json --board $board --on-conflict rerun -e cycles,cycles,$EXACT,$EXACT,task-clock \
			-- "$GUESTS/known_counts"
		assert_json stat.json ".passes == 2 and [.events[2:14][].count] == $KNOWN + $KNOWN"
		assert_json stat.json 'all(.events[]; .state == "counted")'
	done
}

test_rerun_keeps_groups_whole() {
	local long=armv8_pmuv3/r8,long/
	stat_json --board quad --on-conflict rerun \
		-e "{r8,r8,r8,cycles},{r8,r8,r8,cycles},{r8,r8,r8},{$long,r8}" -- "$GUESTS/exit0"
	assert_json stat.json '.passes == 2 and all(.events[]; .state == "counted")'
}

test_the_default_set_has_ratios_and_marks_what_is_modelled() {
	assert_exits 0 sightline stat --board quad -- "$GUESTS/known_counts"
	assert_has err '[0-9]\.[0-9]{3} msec +task-clock +modelled'
	assert_has err '[0-9,]{9} +cycles +modelled +# +~2\.00 GHz'
	assert_has err '1,700,007 +instructions +exact +# +~0\.[0-9]{2} instructions per cycle'
	assert_has err '400,000 +branches +exact +# +23\.53% of instructions'
	assert_has err 'branch-misses +modelled'
	assert_has err 'seconds elapsed, modelled'
	[ ! -s out ] || fail "the table should leave stdout to the program"
}

test_separated_fields_are_in_perfs_order() {
	local run=(sightline stat --board quad '-x,')
	assert_exits 0 "${run[@]}" -e instructions,branches,page-faults,cpu/event=6,long/ -- "$GUESTS/known_counts"
	assert_has err '^1700007,,instructions,[0-9]+,100.00,,,exact$'
	assert_has err '^400000,,branches,[0-9]+,100.00,23.529,% of instructions,exact$'
	assert_has err '^<not supported>,,page-faults,0,0.00,,,$'
	assert_has err '^300000,,"cpu/event=6,long/",'
	assert_exits 0 "${run[@]}" -I 100us -e instructions -- "$GUESTS/known_counts"
	assert_equal "$(awk -F, '{ sum += $2 } END { print (NR > 10), sum }' err)" "1 1700007"
	assert_refuses 125 'choose one' "${run[@]}" --json -- "$GUESTS/exit0"
}

test_intervals_add_up_to_the_total() {
	stat_json --board quad -I 100us -e instructions -- "$GUESTS/known_counts"
	assert_json stat.json '(.intervals | length) == (.elapsed / 100000 | ceil) and
		([.intervals[].events[0].count] | add) == 1700007'
	assert_exits 0 sightline stat --board quad -I 1 -e instructions -- "$GUESTS/known_counts"
	assert_has err '^ +0\.0010[0-9]{5} +[0-9,]{7,} +instructions'
}

test_repeats_of_the_same_work_have_no_spread() {
	stat_json --board quad -r 3 -e instructions,cache-misses -- "$GUESTS/known_counts"
	assert_json stat.json '.repeats == 3 and .events[0].count == 1700007'
	assert_json stat.json 'all(.events[]; .spread == 0)'
}

test_the_clock_stops_when_the_last_thread_ends() {
	stat_json --board quad -r 10 -e l2cache_0/cycles/ -- "$GUESTS/exit0"
	assert_json stat.json '.elapsed < 1000 and .events[0].spread == 0'
}

test_a_mistyped_name_gets_the_nearest_right_one() {
	assert_refuses 125 "did you mean 'instructions'" \
		sightline stat --board quad -e instrucions -- "$GUESTS/exit0"
	assert_refuses 125 "total-reads" \
		sightline stat --board quad -e l2cache_0/total-raeds/ -- "$GUESTS/exit0"
}

test_the_exit_status_is_the_programs() {
	assert_exits 42 sightline stat --board quad -e instructions -- "$GUESTS/exit42"
	assert_has err ' 3 +instructions'
}

test_list_shows_what_a_board_can_count() {
	assert_exits 0 sightline list --board quad
	assert_has out '^  instructions +exact'
	assert_has out '^  L1-dcache-load-misses +modelled'
	assert_has out '^  l2cache_0/ldrex/ +modelled .*\(column 0\)'
	assert_lacks out 'bus-cycles|page-faults'
	assert_exits 0 sightline list --board juno --json refill
	assert_json out 'any(.events[]; .name == "armv8_cortex_a53/l2d_cache_refill/" and .modelled)'
	assert_refuses 1 'no event of quad matches' sightline list --board quad nonesuch
}

test_every_listed_event_can_be_counted() {
	local events
	events=$(sightline list --board quad --json |
		jq -r '[.events[] | select(.kind != "tracepoint" and .pmu != "cs_etm").name] | join(",")')
	stat_json --board quad --on-conflict rerun -e "$events" -- "$GUESTS/exit0"
	assert_json stat.json '.events | length > 60 and all(.state == "counted")'
}
