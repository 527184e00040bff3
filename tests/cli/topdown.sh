# shellcheck shell=bash
# stat --topdown and -M on a board. tests/unit/session/stat/metrics.c holds the formulas to Arm's.

test_on_a_board_no_event_of_the_metrics_takes_turns() {
	local events=l1d_cache_refill,br_mis_pred_retired,dp_spec,inst_retired
	stat_json --core neoverse-v2 -e $events -- "$BUILD/examples/phonebook"
	mv stat.json alone.json
	stat_json --core neoverse-v2 --topdown -- "$BUILD/examples/phonebook"
	assert_json stat.json '.passes == 1 and (.events | length > 32 and all(.state == "counted"))'
	# shellcheck disable=SC2016
	assert_json stat.json '(.events + (.metrics | map(.count = .value)) | map({(.name): .count}) | add) as $ours |
		all($alone[0].events[]; .count == $ours[.name]) and
		($ours.l1d_cache_mpki - 1000 * $ours.l1d_cache_refill / $ours.inst_retired | fabs) < 1e-9' \
		--slurpfile alone alone.json
}

test_metrics_are_named_as_arm_and_perf_name_them() {
	stat_json --core neoverse-v1 -M IPC,l1d_cache_effectiveness -M branch_mpki -- "$GUESTS/branches"
	assert_json stat.json '.metrics | map([.name, .unit]) == [["ipc", "per cycle"], ["branch_mpki", "MPKI"],
		["l1d_cache_mpki", "MPKI"]] + (.[3:] | map([.name, .unit]))'
	assert_exits 0 sightline stat --core neoverse-v1 -M ipc -x, -- "$GUESTS/branches"
	assert_has err '^,,,,,~[0-9.]+,per cycle  ipc,modelled,neoverse-v1$'
	assert_refuses 125 "neoverse-n1 lacks Arm's events for TopdownL1" \
		sightline stat --board quad -M TopdownL1 -- "$GUESTS/branches"
	assert_exits 0 sightline list --core neoverse-v2 metric
	assert_has out '^  retiring +Topdown_L1$'
}

test_each_kind_of_core_has_its_own_metrics() {
	stat_json --board juno --migrate 20us -A -M ipc -- "$BUILD/examples/phonebook"
	assert_json stat.json '.metrics | map(.core) | sort == ["cortex-a53", "cortex-a72"]'
	assert_json stat.json 'all(.cpus[]; .metrics | length <= 1)'
}

# bottleneck_of CORE PROGRAM: leaves each metric's value in values.json.
bottleneck_of() {
	stat_json --core "$1" --topdown -- "$GUESTS/bottlenecks" "$2"
	jq '.metrics | map({(.name): .value}) | add' stat.json >values.json
	jq -r '.metrics[] | select(.bottleneck) | .name' stat.json
}

slow_test_top_down_names_the_bottleneck_of_each_of_five_programs() {
	local core
	for core in neoverse-v1 neoverse-v2; do
		assert_equal "$(bottleneck_of $core frontend)" frontend_bound
		assert_json values.json '.l1i_cache_mpki > 500 and .branch_mpki < 10'
		assert_equal "$(bottleneck_of $core speculation)" bad_speculation
		assert_json values.json '.branch_misprediction_ratio > 0.3'
		assert_json values.json '.frontend_bound + .backend_bound + .retiring + .bad_speculation - 100 | fabs < 0.001'
		assert_equal "$(bottleneck_of $core memory)" backend_bound
		assert_json values.json '.l2_cache_mpki > 50'
		assert_equal "$(bottleneck_of $core divide)" backend_bound
		assert_json values.json '.l2_cache_mpki < 10 and .scalar_fp_percentage > 50'
		assert_equal "$(bottleneck_of $core retiring)" retiring
	done
}

test_a_core_without_slots_says_which_end_stalled() {
	assert_equal "$(bottleneck_of neoverse-n1 frontend)" frontend_stalled_cycles
	assert_equal "$(bottleneck_of cortex-a53 memory)" backend_stalled_cycles
	assert_exits 0 sightline stat --core neoverse-n1 --td-level 1 -- "$GUESTS/bottlenecks" retiring
	assert_has err '^ Cycle_Accounting, stage 1, modelled for neoverse-n1$'
	assert_has err 'The largest share is of cycles that did work'
	assert_lacks err 'stage 2'
}
