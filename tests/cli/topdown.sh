# shellcheck shell=bash
# stat --topdown and -M on a board. tests/unit/session/stat/metrics.c holds the formulas to Arm's.

test_on_a_board_no_event_of_the_metrics_takes_turns() {
	local events=l1d_cache_refill,br_mis_pred_retired,dp_spec,inst_retired
	stat_json --core neoverse-v2 -e $events -- "$BUILD/examples/tokens"
	mv stat.json alone.json
	stat_json --core neoverse-v2 --topdown -- "$BUILD/examples/tokens"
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
