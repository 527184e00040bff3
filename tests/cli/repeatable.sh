# shellcheck shell=bash
# What a program sees of the board's CPUs, and --repeatable.
# shellcheck disable=SC2016,SC2154 # Scripts for other shells; and unsteady_program sets $program.

# figures SEED ARGUMENT...: what the program printed, and all that was counted, on one line.
figures() {
	stat_json --repeatable="$1" -e instructions,cycles,cache-misses,branch-misses,context-switches,task-clock "${@:2}"
	! grep 'may not repeat' err | grep -v 'depended on a process ID, as' >&2 || fail 'it depended on something outside'
	echo "$(cksum <out) $(jq -c '[.events[].count]' stat.json)"
}

# assert_repeats ARGUMENT...: leaves the last run's output in out.
assert_repeats() {
	local first second
	first=$(figures 0 "$@")
	second=$(figures 0 "$@")
	assert_equal "$second" "$first"
}

# scene_repeats NAME [FIRST LINE]
scene_repeats() {
	assert_repeats --board quad -- "$GUESTS/unsteady" "$1"
	[ $# = 1 ] || assert_equal "$(sed -n 1p out)" "$2"
}

one_thread_repeats_unasked() {
	local run
	for run in 1 2; do
		stat_json --board quad -e cycles,cache-misses,task-clock -- "$GUESTS/unsteady" addresses
		jq -c '[.events[].count]' stat.json | cat out - >"run$run"
	done
	assert_has run1 '^0x'
	cmp run1 run2
}

scenes_repeat() {
	scene_repeats inputs
	scene_repeats locks 4500
	scene_repeats family '300000 0 15 9'
	scene_repeats forks 20
	scene_repeats sleeps '480 s, 2 signals'
	assert_json stat.json '.elapsed / 1e9 | floor == 480'
}

test_a_program_sees_the_boards_cpus_and_runs_where_it_asks_to() {
	local option
	for option in --timing=on --repeatable; do
		traced "$option" --board juno -- "$GUESTS/unsteady" cpus
		assert_equal "$(cat out)" '6 6 6:0 1:3 1:3 1:2'
		assert_json report.json '[.streams[] | select(.instructions > 200000) | .cpu] == [0, 2, 3]'
	done
}

test_the_files_that_count_cpus_tell_of_the_board() {
	local root
	root=$(outside workloads)
	assert_exits 0 sightline stat --board juno --sysroot "$root" -- cat /sys/devices/system/cpu/online /proc/cpuinfo /proc/stat
	assert_equal "$(sed -n 1p out) $(grep -c '^processor' out) $(grep -c '^cpu[0-9]' out)" '0-5 6 6'
	assert_has out '^CPU part.: 0xd03'
}

test_one_thread_has_the_same_addresses_and_figures_by_default() {
	one_thread_repeats_unasked
}

test_by_default_a_join_returns_only_after_its_thread_has_ended() {
	stat_json --board quad -e task-clock -- "$GUESTS/unsteady" joins
	assert_json stat.json '.events[0].count / .elapsed < 1.4'
}

test_randomness_clocks_locks_children_and_timers_repeat() {
	scenes_repeat
}

test_a_race_has_one_outcome_for_each_seed_under_any_command() {
	local seed
	for seed in 1 2 3; do
		figures "$seed" --board quad -- "$GUESTS/unsteady" race >/dev/null
		[ "$(cat out)" -lt 200000 ] || fail "seed $seed lost no update"
		cat out >>totals
	done
	assert_equal "$(sort -u totals | wc -l)" 3
	traced --repeatable=3 --timing off -- "$GUESTS/unsteady" race
	assert_equal "$(cat out)" "$(sed -n 3p totals)"
	assert_nothing_lost
	assert_equal "$(jq .instructions report.json)" "$(count_of 0)"
}

test_samples_repeat() {
	local run
	for run in 1 2; do
		assert_exits 0 sightline record --repeatable --board quad -c 5000 -- "$GUESTS/unsteady" locks
		sightline script | awk '{ $2 = ""; print }' >"samples$run"
	done
	[ "$(grep -c add_ samples1)" -gt 20 ] || fail "too few samples: $(head samples1)"
	cmp samples1 samples2
}

test_process_ids_repeat_or_are_named() {
	assert_exits 0 sightline stat --repeatable --board quad -- "$GUESTS/unsteady" ids
	grep -q 'a process ID, as this system allows no PID namespace' err || assert_has out '^1 2 [3-9]$'
}

test_what_comes_from_outside_is_named() {
	local root
	root=$(outside workloads)
	assert_exits 0 sightline stat --repeatable --board quad -- "$GUESTS/unsteady" socket
	assert_has err 'may not repeat, because it depended on a socket'
	assert_exits 0 sightline stat --repeatable --board quad -- "$GUESTS/unsteady" host
	assert_has err "depended on a wait in the host's flock"
	assert_equal "$(cat out)" 0
	echo given | assert_exits 0 sightline stat --repeatable --board quad --sysroot "$root" -- cat - /proc/uptime
	assert_has err "depended on input from a pipe, the host's /proc/uptime"
	assert_has out '^given$'
}

test_a_cleared_environment_has_only_what_is_named_and_in_that_order() {
	export KEPT=1 KEPT_NOT=2 ALSO='x, y'
	assert_exits 7 sightline stat --board quad --clear-env -- "$GUESTS/parrot" </dev/null
	assert_lacks out '^variable'
	assert_exits 7 sightline stat --board quad --clear-env=KEPT,UNSET,ALSO -- "$GUESTS/parrot" </dev/null
	assert_equal "$(grep ^variable out | paste -s -d ' ')" 'variable [KEPT=1] variable [ALSO=x, y]'
	assert_refuses 125 'give only names' sightline stat --board quad --clear-env=KEPT=1 -- "$GUESTS/parrot"
}

test_a_seed_must_be_a_number_and_the_board_virtual() {
	assert_refuses 125 "repeatable: .*'soon'" sightline stat --repeatable=soon -- "$GUESTS/exit0"
	assert_refuses 125 repeatable sightline stat --repeatable --board host -- true
}

slow_test_real_programs_repeat() {
	local name
	outside workloads >/dev/null
	outside filters >/dev/null
	for name in "${UNSTEADY_PROGRAMS[@]}"; do
		unsteady_program "$name"
		assert_repeats "${program[@]}"
	done
}

slow_test_runs_repeat_under_a_later_qemu() {
	use_qemu_version 10.2
	one_thread_repeats_unasked
	scenes_repeat
}
