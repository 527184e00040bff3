# shellcheck shell=bash
# Which threads and CPUs trace follows, into which sinks, and how those are drained.

cpus_used() {
	jq -r '[.streams[] | select(.instructions > 0).cpu] | unique | join(" ")' report.json
}

test_the_default_scope_follows_threads_forks_and_execs() {
	trace_scene threads 3
	assert_equal "$(counts_of before inside)" "$((6 * 3 * 2001)) 2001"
	trace_scene family 50
	assert_equal "$(counts_of leaf inside)" "101 4001"
}

test_per_thread_follows_only_the_first_thread() {
	trace_scene threads 3 --per-thread
	assert_equal "$(counts_of before inside)" "0 2001"
}

test_all_cpus_sees_every_thread() {
	trace_scene threads 3 -a
	assert_equal "$(counts_of before inside)" "$((6 * 3 * 2001)) 2001"
}

test_a_list_of_cpus_sees_only_what_runs_there() {
	trace_scene phases 40 --migrate 20us -C 1,3
	assert_equal "$(cpus_used)" "1 3"
	assert_json report.json '.gaps.no_image == 0'
	[ "$(counts_of inside)" -lt $((40 * 4001)) ]
}

test_a_migrating_thread_is_traced_everywhere_on_a_board_with_a_sink_per_core() {
	trace_scene phases 40 --board per-core-etr --per-thread --migrate 20us
	assert_equal "$(cpus_used) $(counts_of inside)" "0 1 2 3 $((40 * 4001))"
}

test_nothing_is_lost_when_a_cpu_is_unplugged_and_comes_back() {
	for scope in "" -a; do
		trace_scene phases 40 --board per-core-etr --migrate 10us --hotplug off:1@55us,on:1@100us $scope
		assert_equal "$(counts_of inside)" $((40 * 4001))
		assert_perf_sees inside $((40 * 2000)) 30
	done
}

test_scopes_that_contradict_each_other_are_refused() {
	local trace=(sightline trace --board quad)
	assert_refuses 125 'binds to no CPU' "${trace[@]}" --per-thread -a -- "$GUESTS/exit42"
	assert_refuses 125 'has no CPU 9; choose from 0-3' "${trace[@]}" -C 9 -- "$GUESTS/exit42"
	assert_refuses 125 'nothing runs on quad' "${trace[@]}" -p 1
	assert_refuses 125 'nothing to run' "${trace[@]}"
}

test_a_sink_can_be_chosen_and_a_wrong_name_lists_the_right_ones() {
	trace_scene flood 100000 --sink tmc_etf0
	assert_equal "$(counts_of churn)" 600004
	assert_refuses 125 "no sink 'etr'; quad has tmc_etf0, tmc_etr0" \
		sightline trace --board quad --sink etr -- "$GUESTS/exit42"
}

test_a_cpu_with_no_tracer_or_no_path_is_dropped_and_named() {
	trace_scene phases 40 --board mixed --migrate 20us
	assert_has err 'CPU 3 .*no tracer'
	assert_equal "$(cpus_used)" "0 1 2"
	trace_scene phases 40 --board per-core-etr --migrate 20us --sink tmc_etr0
	assert_has err 'CPU 1-3 .*tmc_etr0'
	assert_equal "$(cpus_used)" 0
}

test_a_thread_bound_event_drops_a_cpu_with_another_kind_of_sink() {
	trace_scene phases 40 --board mixed --migrate 20us --per-thread
	assert_has err 'CPU 2 .*ETB10'
	assert_equal "$(cpus_used)" "0 1"
}

test_starting_paused_drops_a_cpu_that_cannot_pause_with_one_message() {
	trace_scene phases 1 --board mixed --only inside
	assert_equal "$(grep -c 'CPU 1 .*pause' err)" 1
	assert_equal "$(counts_of before inside)" "0 4001"
}

test_a_run_with_no_cpu_left_is_refused() {
	assert_refuses 125 'no CPU is left.*CPU 3.*no tracer' sightline trace --board mixed -C 3 -- "$GUESTS/exit42"
}

test_a_large_server_reuses_trace_ids_across_sinks() {
	trace_scene phases 100 --board server --migrate 2us
	assert_equal "$(counts_of inside)" $((100 * 4001))
	assert_json report.json '[.streams[] | select(.instructions > 0)] | length > 111'
}

test_drain_auto_loses_nothing_with_the_smallest_buffers() {
	trace_scene flood 100000 --board etb -m 4,1
	assert_equal "$(counts_of before churn after)" "2001 600004 2001"
	assert_nothing_lost
}

test_drain_switch_loses_what_linux_would_and_says_so() {
	for board in etb armv9; do
		trace_scene flood 100000 --board $board --drain switch -m ,64K
		assert_has err 'trace was lost.*--drain'
		assert_json report.json '.gaps.lost > 0'
		[ "$(counts_of churn)" -lt 600004 ]
	done
}

test_a_timed_drain_that_is_quick_enough_loses_nothing() {
	trace_scene flood 100000 --board etb --drain 1us
	assert_equal "$(counts_of churn)" 600004
	assert_refuses 125 'auto, switch or a time' sightline trace --board etb --drain often -- "$GUESTS/exit42"
}

test_tracing_is_enabled_again_after_a_truncation() {
	trace_scene flood 300000 --board etb --drain 100us
	assert_json report.json '.gaps.lost > 3'
	assert_equal "$(counts_of after)" 2001
}
