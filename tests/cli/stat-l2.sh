# shellcheck shell=bash
# stat with the L2 PMU. The driver's own rules are in tests/unit/drivers/l2_pmu.c.

L2=l2cache_0

test_named_and_numbered_events_agree() {
	for event in ldrex event=0x420 l2_code=0x42,l2_group=0 l2_code=0x42,l2_grp=0 config=0x420; do
		stat_json --board quad -e "$L2/$event/" -- "$GUESTS/known_counts"
		assert_json stat.json '.events[0] | .count == 100000 and .modelled and .uncore'
	done
	stat_json --board quad -e $L2/strex/,$L2/clrex/,$L2/barriers/ -- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] == [100000, 100000, 200000]'
}

test_it_is_fed_by_the_cache_model() {
	stat_json --board quad -e $L2/total-requests/,l2d_cache,$L2/total-writes/,l1d_cache_wb \
		-- "$GUESTS/memory_walk" write 1048576 64 8
	assert_equal "$(count_of 0)" "$(count_of 1)"
	assert_equal "$(count_of 2)" "$(count_of 3)"
	assert_near "$(count_of 0)" $((2 * 16384 * 8)) 2
}

test_events_open_cluster_wide_by_themselves_and_say_so() {
	assert_exits 0 sightline stat --board quad --per-thread -e $L2/ldrex/ -- "$GUESTS/known_counts"
	assert_has err "100,000 +$L2/ldrex/"
	assert_has err "not the program's alone"
}

test_events_count_once_for_each_cpumask_entry() {
	stat_json --board quad -a --per-cpu --migrate 100us -e $L2/ldrex/,$L2/cycles/ \
		-- "$GUESTS/known_counts"
	assert_json stat.json '[.cpus[].events | length] == [2, 0, 2, 0]'
	assert_equal "$(count_of 0)" 100000
	assert_near "$(count_of 1)" "$(jq '.elapsed * 2 * 2' stat.json)" 1
}

test_cycles_run_on_while_the_program_sleeps() {
	local root
	root=$(outside workloads)
	stat_json --board quad --sysroot "$root" -I 10 -e $L2/cycles/ -- "$root/bin/sleep" 0.05
	assert_json stat.json '.intervals[2] | .events[0].count == 2 * 2 * .elapsed'
}

test_the_origin_filter_counts_one_cpus_traffic() {
	stat_json --board quad -C 1 --migrate 100us -e $L2/clrex,l2_prefix=5/,$L2/strex/ \
		-e br_return_retired -- "$GUESTS/known_counts"
	assert_near "$(count_of 0)" "$(count_of 2)" 0.1
	assert_json stat.json '.events[0].count > 10000 and .events[1].count > 1.5 * .events[0].count'
	assert_refuses 125 'two CPUs of a cluster' \
		sightline stat --board quad -C 0,1 -e $L2/clrex,l2_prefix=5/ -- "$GUESTS/exit0"
}

test_no_count_is_lost_when_the_owner_is_unplugged() {
	quad_with '/ { l2-pmu-0 { sightline,headroom = <500>; }; };'
	for plan in off:0@500us off:0@300us,off:1@600us,on:1@800us,on:0@900us,off:1@1ms; do
		stat_json --board board.dtb --migrate 100us --hotplug $plan -e $L2/ldrex/ \
			-- "$GUESTS/known_counts"
		assert_json stat.json '.events[0] | .count == 100000 and .state == "counted"'
	done
}

test_by_default_the_later_event_of_a_column_is_switched_off() {
	stat_json --board quad -e $L2/ldrex/,$L2/dcache-ops/,$L2/strex/ -- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] == [100000, null, 100000]'
	assert_json stat.json '[.events[].state] == ["counted", "conflict", "counted"]'
	assert_has err "$L2/dcache-ops/ is switched off, as $L2/ldrex/ has column 0"
	assert_equal "$(wc -l <err)" 1
}

test_the_same_event_twice_is_no_exception() {
	stat_json --board quad -e $L2/ldrex/,$L2/ldrex/,$L2/cycles/,$L2/cycles/ -- "$GUESTS/exit0"
	assert_json stat.json '[.events[].state] == ["counted", "conflict", "counted", "conflict"]'
}

test_a_group_is_switched_off_whole_and_frees_its_other_columns() {
	stat_json --board quad -e "$L2/ldrex/,{$L2/strex/,$L2/dcache-ops/},$L2/icache-ops/" \
		-- "$GUESTS/exit0"
	assert_json stat.json '[.events[].state] == ["counted", "conflict", "conflict", "counted"]'
}

test_one_column_twice_in_a_group_is_refused() {
	for mode in off multiplex rerun; do
		assert_refuses 125 'ldrex/ and .*dcache-ops/ both need column 0' sightline stat \
			--board quad --on-conflict $mode -e "{$L2/ldrex/,$L2/dcache-ops/}" -- "$GUESTS/exit0"
	done
}

test_multiplex_rotates_the_events_of_a_column() {
	stat_json --board quad --on-conflict multiplex -e $L2/dcache-ops/,$L2/ldrex/ \
		-- "$GUESTS/memory_walk" read 131072 16 2000
	assert_json stat.json 'all(.events[]; .state == "multiplexed" and .running > 0)'
	assert_near "$(count_of 0)" $((2048 * 2000)) 3
}

test_rerun_runs_once_for_each_event_of_the_busiest_column() {
	stat_json --board quad --on-conflict rerun \
		-e $L2/ldrex/,$L2/dcache-ops/,$L2/ldrex/,$L2/icache-ops/,$L2/strex/,instructions \
		-- "$GUESTS/known_counts"
	assert_json stat.json '.passes == 3 and all(.events[]; .state == "counted")'
	assert_json stat.json '[.events[0, 2, 4, 5].count] == [100000, 100000, 100000, 1700007]'
}

# Each group in the first pass that has room would take three.
test_rerun_finds_the_fewest_passes() {
	local columns events=()
	for columns in 01 23 15 52; do
		events+=(-e "{$L2/event=0x40${columns:0:1}/,$L2/event=0x40${columns:1}/}")
	done
	stat_json --board quad --on-conflict rerun "${events[@]}" -- "$GUESTS/exit0"
	assert_json stat.json '.passes == 2 and all(.events[]; .state == "counted")'
}

test_each_refusal_has_its_own_message() {
	refused() {
		assert_refuses 125 "$1" sightline stat --board quad -e "$2" -- "$GUESTS/exit0"
	}
	refused 'cannot sample' $L2/ldrex,period=100/
	refused 'cannot exclude' $L2/ldrex/u
	refused 'stray bits 0x1000' $L2/ldrex,l2_reg=1/
	refused 'stray bits 0x30000' $L2/ldrex,l2_prefix=3/
	refused 'no column 9' $L2/l2_group=9/
	refused 'cannot mix' "{$L2/ldrex/,instructions}"
	refused 'cannot mix' "{instructions,$L2/ldrex/}"
}

test_software_members_are_fine() {
	stat_json --board quad -e "{cpu-clock,$L2/ldrex/},{$L2/strex/,context-switches}" \
		-- "$GUESTS/known_counts"
	assert_json stat.json 'all(.events[]; .state == "counted") and .events[1].count == 100000'
	stat_json --board quad -C 1 -e "{$L2/ldrex,l2_prefix=5/,cpu-clock}" -- "$GUESTS/exit0"
	assert_json stat.json 'all(.events[]; .state == "counted")'
}
