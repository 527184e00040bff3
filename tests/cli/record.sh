# shellcheck shell=bash
# record on the virtual board.

# After its first 4 instructions, each round of known_counts runs 6 in _start, 8 in leaf, then 3.
test_every_thousandth_instruction_is_sampled_where_it_is() {
	local start leaf k step
	start=$((16#$(symbol_address "$GUESTS/known_counts" _start) + 16))
	leaf=$((16#$(symbol_address "$GUESTS/known_counts" leaf)))
	for ((k = 1; k <= 1700; k++)); do
		step=$(((1000 * k - 5) % 17))
		printf '%x\n' $((step < 6 ? start + 4 * step : step < 14 ? leaf + 4 * (step - 6) : start + 4 * (step - 8)))
	done >wanted
	sampled perf.data -e instructions -c 1000 -- "$GUESTS/known_counts"
	perf script -F ip | tr -d ' ' | diff - wanted
	assert_json report.json '.samples == 1700 and .events[0].count == 1700000'
	assert_has err 'virtual board quad.*modelled'
}

test_sampled_shares_of_sqlite3s_top_ten_are_within_a_point_of_the_traced() {
	local root run
	need_shared
	root=$(outside workloads)
	run=(--sysroot "$root" -- "$root/usr/bin/sqlite3" -cmd '.param set :rows 10000' :memory:)
	traced "${run[@]}" <"$SHARED/workloads/orders.sql"
	mv report.json exact.json
	sampled perf.data -e instructions -c 1000 "${run[@]}" <"$SHARED/workloads/orders.sql"
	# shellcheck disable=SC2016
	assert_json exact.json '$got[0] as $got | .instructions as $all | [.functions[:10][] | . as $exact |
		([$got.functions[] | select(.name == $exact.name and .image == $exact.image) | .samples] | add)
		/ $got.samples - .instructions / $all | fabs] | length == 10 and max < 0.01' --slurpfile got report.json
}

test_several_events_are_sampled_at_once_each_at_its_own_rate() {
	sampled perf.data -e instructions,branches/period=500/,ld_retired -c 1000 -- "$GUESTS/known_counts"
	assert_json report.json '[.events[].samples] == [1700, 800, 300]'
	assert_equal "$(perf script -F event | sort | uniq -c | awk '{ print $1 }' | xargs)" "300 1700 800"
}

test_report_shows_only_the_event_that_was_asked_for() {
	sampled perf.data -e instructions,branches -c 1000 -- "$GUESTS/known_counts"
	assert_exits 0 sightline report --event branches --by cpu
	assert_has out '^Event +branches: 400 samples'
	assert_lacks out '^Event +instructions|Function'
}

test_the_default_follows_threads_and_children() {
	for board in quad juno; do
		sampled perf.data --board $board -e instructions -c 1000 -- "$GUESTS/family" 10000
		assert_near "$(of_function work samples)" 3200 1
		assert_json report.json '[.threads[] | select(.samples >= 390)] | length == 7'
	done
}

test_per_thread_samples_only_the_first_thread() {
	sampled perf.data --per-thread -e instructions -c 1000 -- "$GUESTS/family" 10000
	assert_json report.json '.threads | length == 1'
}

test_a_frequency_is_in_modelled_time() {
	local seconds
	for event in cycles cpu-clock; do
		sampled perf.data -e $event -F 100000 -- "$GUESTS/stacks" 300
		seconds=$(sed -n 's/.* in \([0-9.]*\) ms of.*/\1 \/ 1000/p' err)
		assert_near "$(jq .samples report.json)" "100000 * $seconds" 5
	done
}

test_each_hit_of_a_tracepoint_is_a_sample() {
	sampled perf.data -e syscalls:sys_enter_exit_group -- "$GUESTS/stacks"
	assert_equal "$(of_function _exit samples)" 1
	assert_equal "$(perf script -F ip,sym | awk '{ print tolower($2) }')" _exit
}

test_stacks_are_exact_without_frame_pointers_and_perf_agrees() {
	sampled perf.data -g -e instructions -c 501 -- "$GUESTS/stacks"
	perf_stacks >stacks
	grep -E ';(after_[a-z_]*|in_handler)$' stacks | sed 's/.*;main;//; s/;raise;.*;handler/;raise;handler/' | sort -u >got
	diff got - <<-'END'
		scenes;after_exception
		scenes;after_handler
		scenes;after_longjmp
		scenes;after_tail_call
		scenes;raise;handler;in_handler
	END
	assert_equal "$(wc -l <stacks)" "$(jq .samples report.json)"
	for name in main scenes handler descend; do
		assert_equal "$(of_function $name total)" $((501 * $(grep -cE "(^|;)$name(;|$)" stacks)))
	done
}

test_dwarf_stacks_are_the_exact_ones_on_a_board() {
	sampled perf.data --call-graph dwarf -e instructions -c 501 -- "$GUESTS/stacks" 20
	assert_equal "$(perf_stacks | grep at_the_bottom | tail -n 1 | grep -o descend | wc -l)" 20
}

test_throttling_is_reported() {
	sampled perf.data --timing off --max-sample-rate 100000 -e instructions -c 1000 -- "$GUESTS/known_counts"
	assert_has err 'throttled sampling 2 times'
	assert_json report.json '.throttles == 2 and .samples == 200'
	assert_exits 3 sightline report --strict
	assert_lacks out 'Gaps +none'
	sampled perf.data --max-sample-rate 1000 -F 5000 -- "$GUESTS/known_counts"
	assert_has err 'sampling at 1000 Hz'
}

# Whole CPUs

test_each_cpu_gets_one_pinned_event() {
	for event in cycles r8; do
		sampled perf.data -C 1,2 -e $event -c 10000 -- "$GUESTS/family" 10000
		perf evlist -v | head -n 1 >attr
		assert_has attr 'pinned: 1'
		assert_lacks attr inherit
		assert_json report.json '[.cpus[].cpu] | sort == [1, 2]'
	done
}

test_an_event_that_gets_no_counter_is_released_and_reported_and_the_rest_go_on() {
	sampled perf.data -C 0 -e r8,r8,r8,r8,r8,r8,r6,cpu-clock -c 100000 -- "$GUESTS/known_counts"
	assert_equal "$(grep -c 'CPU 0 has no counter free for r6' err)" 1
	assert_json report.json '[.events[] | select(.name == "r8") | .samples] | add == 6 * 17'
	assert_json report.json 'any(.events[]; .name == "cpu-clock" and .samples > 0)'
}

flicker() {
	local time
	for time in $(seq 100 200 1900); do
		printf 'off:%d@%dus,on:%d@%dus,' $((time / 200 % 3)) "$time" $((time / 200 % 3)) $((time + 100))
	done | sed 's/,$//'
}

test_a_cpu_that_comes_online_starts_from_zero() {
	sampled perf.data -a -e instructions -c 1000 --hotplug "$(flicker)" -- "$GUESTS/stacks" 400
	sightline dump --records >records
	assert_equal "$(grep -c ' READ ' records)" $((2 * (4 + 10)))
	assert_equal "$(awk '$2 == "READ" && n[$7]++ % 2 == 0 { print $5 }' records | sort -u)" value=0
	assert_equal "$(sum_field records READ value)" "$(instructions_run)"
	assert_equal "$(perf script -F period | awk '{ sum += $1 } END { print sum }')" \
		"$(jq '.events[0].count' report.json)"
}

test_a_stack_that_does_not_fit_is_counted_and_costs_no_change() {
	sampled perf.data -a -g -m 1 -e instructions -c 5000 -- "$GUESTS/stacks" 600
	assert_has err '[0-9]+ stacks did not fit'
	assert_json report.json ".samples == $(($(instructions_run) / 5000)) and .lost_records == 0"
}

test_with_tiny_buffers_and_cpus_coming_and_going_deltas_add_up() {
	sampled c.apc --apc-protocol 8 -a -g -m 1 -e r8,r8,r8,r8,r8,r8 -c 1000 --hotplug "$(flicker)" \
		-- "$GUESTS/stacks" 400
	assert_has err '[0-9]+ records did not fit'
	sightline dump --records c.apc >records
	assert_has records 'APC_LOSS'
	assert_has records 'APC_CHANGE.* change=2000$'
	for key in 0x4 0x6 0x8 0xa 0xc 0xe; do
		assert_equal "$(sum_field <(grep "key=$key " records) APC_CHANGE change)" "$(instructions_run)"
	done
}

test_every_overflow_is_either_a_sample_or_a_counted_loss() {
	sampled perf.data -a -g -m 1 -e r8,r8,r8,r8,r8,r8 -c 1000 -- "$GUESTS/stacks" 400
	assert_json report.json ".lost_records > 0 and .samples + .lost_records == 6 * $(($(instructions_run) / 1000))"
}

test_bad_requests_are_refused_before_the_program_runs() {
	local record=(sightline record --board quad) program=(-- "$GUESTS/exit42")
	assert_refuses 125 '-c and -F' "${record[@]}" -c 1 -F 1 "${program[@]}"
	assert_refuses 125 "not from 1" "${record[@]}" -c 0 "${program[@]}"
	assert_refuses 125 'cannot be sampled' "${record[@]}" -e l2cache_0/cycles/ "${program[@]}"
	assert_refuses 125 'sightline trace' "${record[@]}" -e cs_etm// "${program[@]}"
	assert_refuses 125 'use fp or dwarf' "${record[@]}" --call-graph lbr "${program[@]}"
	assert_refuses 125 '1 to 65528 bytes' "${record[@]}" --call-graph dwarf,1M "${program[@]}"
	assert_refuses 125 'models no paging' "${record[@]}" -e page-faults "${program[@]}"
	assert_equal "$(ls)" $'err\nout'
}

test_the_programs_status_is_passed_on_and_an_empty_capture_is_pointed_out() {
	assert_exits 42 sightline record --board quad -c 1000 -- "$GUESTS/exit42"
	assert_has err 'no sample was taken'
}
