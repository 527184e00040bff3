# shellcheck shell=bash
# --core and --timing, and how outputs name the core that was modelled.

test_core_implies_a_board_and_replaces_its_cores() {
	stat_json --core cortex-a76 -- "$GUESTS/branches"
	assert_json stat.json '.source == "quad" and .core == "neoverse-n1"'
	stat_json --board juno -- "$GUESTS/branches"
	assert_json stat.json '.core | split("+") | sort == ["cortex-a53", "cortex-a72"]'
	stat_json --board juno --core neoverse-v1 -- "$GUESTS/branches"
	assert_json stat.json '.source == "juno" and .core == "neoverse-v1"'
	assert_exits 0 sightline list --board juno --core neoverse-v1 inst_retired
	assert_equal "$(grep -o '^Events of .*' out)" 'Events of armv8_pmuv3:'
	sed 's/^name = .*/name = mine/' "$SOURCE/cores/cortex-a53.ini" >mine.ini
	assert_exits 0 sightline topology --core mine.ini
	assert_has out '; cores: mine$'
	assert_exits 0 sightline stat --core mine.ini -x i -M ipc -- "$GUESTS/branches"
	assert_equal "$(grep -c 'i"mine"$' err)" 2 # A count and a metric.
	assert_exits 0 sightline list cores
	assert_has out '^  neoverse-n1 or cortex-a76 '
	assert_refuses 125 'there is no core "n1"' sightline stat --core n1 -- "$GUESTS/branches"
	assert_refuses 125 'is for virtual boards' sightline stat --board host --core cortex-a53 -- true
	assert_refuses 125 'is not on or off' sightline stat --timing 0 -- "$GUESTS/branches"
}

test_each_core_offers_its_own_events() {
	assert_exits 0 sightline list --core neoverse-v2 stall
	assert_has out '/stall_slot_backend/ +modelled'
	assert_exits 0 sightline list --core neoverse-n1 stall
	assert_has out '/stall_backend/ +modelled'
	assert_lacks out 'slot'
}

test_every_output_of_modelled_figures_names_the_core() {
	local command format
	assert_exits 0 sightline stat --core cortex-a72 -x, -e cycles -- "$GUESTS/branches"
	assert_has err ',modelled,cortex-a72$'
	assert_exits 0 sightline trace --core cortex-a72 -- "$GUESTS/scenes" phases 3
	assert_has err 'modelled time on cortex-a72'
	for command in report calls 'calls inside' last; do
		# shellcheck disable=SC2086
		sightline $command >out && assert_has out cortex-a72
		# shellcheck disable=SC2086
		sightline $command --json >out && assert_json out '.core == "cortex-a72"'
	done
	for format in html flamegraph perfetto pprof; do
		sightline export -f $format -o "out.$format" 2>err
		zgrep -qa cortex-a72 "out.$format" || fail "$format does not name the core"
	done
	for format in profile snapshot bundle perf-brstack; do
		sightline export -f $format -c 100 -o $format 2>err
		sightline report --json $format >out && assert_json out '.core == "cortex-a72"'
	done
	sightline record -q --core neoverse-v2 -c 1009 -o run.apc -- "$GUESTS/scenes" phases 3
	sightline record -q --core cortex-a53 -c 1009 -- "$GUESTS/scenes" phases 3
	sightline report --json run.apc perf.data >out
	assert_json out '.core == "neoverse-v2+cortex-a53"'
}

test_diff_does_not_judge_the_cycles_of_different_cores() {
	local core
	for core in cortex-a53 neoverse-v2; do
		sightline record -q --core $core -e cycles,instructions -c 1009 -- "$GUESTS/scenes" phases 3
	done
	assert_exits 0 sightline diff
	assert_has out '^The cores differ: .* modelled for cortex-a53 .* modelled for neoverse-v2'
	assert_exits 1 sightline diff --json --fail-above 1000
	assert_json out '.cores == {before: "cortex-a53", after: "neoverse-v2"}'
	assert_has err 'of different cores'
	assert_exits 0 sightline diff --event instructions --fail-above 1000
	assert_exits 0 sightline diff --fail-above 0 perf.data perf.data
}

test_with_timing_off_counts_stay_and_no_time_is_shown() {
	local command
	stat_json -e instructions --board quad -- "$GUESTS/scenes" phases 3
	local instructions
	instructions=$(count_of 0)
	stat_json --timing off --board quad -- "$GUESTS/scenes" phases 3
	assert_json stat.json ".events[0].count == $instructions and .core == null and .elapsed == null and
		all(.events[]; .modelled == false and .running == null)"

	sightline stat --timing off --board quad -- "$GUESTS/scenes" phases 3 2>shown
	sightline record --timing off --board quad -o samples.data -- "$GUESTS/scenes" phases 30 2>>shown
	sightline trace --timing off --board quad -- "$GUESTS/scenes" phases 3 2>>shown
	sightline export -f perf-brstack -c 100 -o branches.data 2>err
	for command in report 'report samples.data' 'report branches.data' calls 'calls inside' last; do
		# shellcheck disable=SC2086
		sightline $command >>shown
	done
	assert_has shown '^Event +instructions'
	assert_lacks shown '[^/]cycles|modelled|[0-9] (ns|us|µs|ms|s)\b|seconds|Time'
	sightline calls --json >out
	assert_json out '.clock == "none" and all(.tree[]; has("time") | not)'
	assert_refuses 1 'has no time' sightline calls --by-time inside
}

test_with_timing_off_what_needs_the_model_is_refused() {
	local options
	for options in 'stat -e cycles' 'stat -e task-clock' 'stat -d' 'stat -I 1' 'stat --topdown' \
		'record -e branch-misses' 'record -F 100' 'trace -e cs_etm/cycacc/'; do
		# shellcheck disable=SC2086
		assert_refuses 125 'timing off' sightline $options --board quad --timing off -- "$GUESTS/branches"
	done
}
