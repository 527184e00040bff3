# shellcheck shell=bash disable=SC2154
# Tracing part of a run: filters, pause and resume, duty cycles and snapshots.

refuses_option() {
	assert_refuses 125 "$1" sightline trace --board quad "${@:2}" -- "$GUESTS/scenes" phases 1
}

test_a_filter_by_symbol_traces_just_that_function() {
	trace_scene phases 3 --filter 'filter inside'
	assert_json report.json '.instructions == 3 * 4001'
	assert_nothing_lost
	assert_equal "$(perf_branches current before)" 0
	assert_perf_sees inside 6000 1
}

test_a_filter_takes_addresses_offsets_ranges_and_lists() {
	local address
	address=0x$(aarch64-linux-gnu-nm "$GUESTS/scenes" | awk '$3 == "inside" { print $1 }')
	for filter in inside "filter $address/12" "filter $((address - 0x400000)) / 0xc @ $GUESTS/scenes"; do
		trace_scene phases 1 --filter "$filter"
		assert_json report.json '.instructions == 4001'
	done
	trace_scene phases 1 --filter 'filter before / inside'
	assert_equal "$(counts_of before inside after)" "2001 4001 0"
	trace_scene phases 1 --filter 'filter before, filter after'
	assert_equal "$(counts_of before inside after)" "2001 0 6001"
}

test_a_filter_can_name_a_file_with_a_blank_or_comma() {
	cp "$GUESTS/scenes" 'my scenes, v2'
	for filter in inside "filter inside @ './my scenes, v2'" 'start begin, stop end'; do
		traced --filter "$filter" -- './my scenes, v2' phases 1
		assert_equal "$(counts_of before inside after)" "0 4001 0"
	done
}

test_start_and_stop_filters_open_and_close_a_window() {
	trace_scene phases 3 --filter 'start begin, stop end'
	assert_equal "$(counts_of before inside after)" "0 $((3 * 4001)) 0"
}

test_filters_and_triggers_find_functions_in_libraries() {
	for option in --filter=labs '--filter=filter labs @ libc.so.6' --only=labs --only=labs@libc; do
		assert_exits 0 sightline trace --board quad "$option" -- "$GUESTS/uses_libc"
		sightline report --json >report.json
		# Newer C libraries begin it with a BTI.
		assert_json report.json '(.functions | length == 1) and (.instructions | IN(300, 400)) and
			(.functions[0].image | test("libc"))'
	done
}

test_a_bad_filter_is_refused_with_its_cause() {
	refuses_option "no function 'insde'.*did you mean 'inside'" --filter 'filter insde'
	refuses_option 'can hold 4 ranges' --filter before,inside,after --filter begin,end
	refuses_option 'has no size' --filter 'filter 0x400100'
	refuses_option 'nothing at address 0x10' --filter 'filter 0x10/4'
	refuses_option 'no size' --filter 'start begin/4'
	refuses_option 'is missing' --filter 'filter'
	refuses_option 'before comes before after' --filter 'filter after/before'
	refuses_option 'leave out -a' -a --filter inside
	refuses_option 'does not take the filter' --filter 'filter inside, start begin'
}

slow_test_tracer_options_change_the_packets_and_not_the_path() {
	local terms packet
	while read -r terms packet; do
		trace_scene threads 2 -e "cs_etm/$terms/u"
		assert_equal "$(counts_of recurse leaf)" "$((12 * 39)) $((12 * 105))"
		assert_equal "$(perf_branches current leaf)" $((12 * 50))
		"$(outside current)/run" perf report -D -i perf.data >packets 2>/dev/null
		assert_has packets "$packet"
	done <<-EOF
		timestamp I_TIMESTAMP
		cycacc I_CCNT
		retstack TRCCONFIGR.*1840
		branch_broadcast TRCCONFIGR.*848
	EOF
	trace_scene phases 1 -e cs_etm/timestamp=0/
	"$(outside current)/run" perf report -D >packets 2>/dev/null
	assert_has packets I_ATOM
	assert_lacks packets I_TIMESTAMP
}

test_functions_resume_and_pause() {
	trace_scene phases 3 --resume-on begin --pause-on end
	assert_equal "$(counts_of before begin inside end after)" "0 3 $((3 * 4001)) 0 0"
	assert_nothing_lost
	assert_equal "$(perf_branches stock inside)" 6000
}

test_returns_resume_and_pause() {
	trace_scene phases 1 --resume-on before:return --pause-on inside:return
	assert_equal "$(counts_of before inside after)" "0 4001 0"
}

test_a_pause_alone_starts_running_and_a_function_can_be_cut_out() {
	trace_scene phases 2 --pause-on begin
	assert_equal "$(counts_of before inside)" "2001 0"
	trace_scene phases 2 --pause-on inside --resume-on inside:return
	assert_equal "$(counts_of before inside after)" "4002 0 12002"
}

test_system_calls_resume_and_pause() {
	trace_scene syscalls 100 --resume-on syscall:getppid:return --pause-on syscall:getpgid
	assert_equal "$(counts_of before inside after)" "0 201 0"
}

test_signals_resume_and_pause() {
	trace_scene signals 100 --resume-on signal:SIGUSR1 --pause-on signal:alrm
	assert_equal "$(counts_of before inside after)" "0 201 0"
}

test_aux_action_is_written_as_in_perf_with_or_without_a_group() {
	local events=cs_etm/aux-action=start-paused/u,syscalls:sys_enter_getppid/aux-action=resume/
	events+=,syscalls:sys_enter_getpgid/aux-action=pause/
	for spelling in "$events" "{$events}"; do
		trace_scene syscalls 100 -e "$spelling"
		assert_equal "$(counts_of before inside after)" "0 201 0"
		assert_equal "$(perf_branches stock inside) $(perf_branches current inside)" "100 100"
	done
}

test_resuming_twice_is_harmless_and_one_pause_ends_it() {
	trace_scene phases 1 --resume-on before --resume-on begin --pause-on end
	assert_equal "$(counts_of before inside after)" "2001 4001 0"
}

test_a_window_follows_its_thread_to_another_cpu() {
	trace_scene phases 20 --resume-on begin --pause-on end --migrate 1us
	assert_equal "$(counts_of before inside after)" "0 $((20 * 4001)) 0"
}

test_only_traces_calls_and_callees_in_every_thread_through_recursion() {
	trace_scene threads 3 --only recurse --migrate 1us
	assert_equal "$(counts_of recurse leaf)" "$((18 * 39)) $((18 * 105))"
	assert_json report.json '.instructions == 18 * (39 + 105)'
	assert_nothing_lost
}

test_a_function_can_be_in_a_program_that_is_run_later() {
	traced --only "inside@$GUESTS/scenes" -- "$GUESTS/scenes" family 1
	assert_json report.json '.instructions == 4001'
}

test_other_events_are_sampled_into_the_same_capture() {
	trace_scene phases 10 -e instructions/period=1000/u
	assert_json report.json '.samples == (.instructions / 1000 | floor)'
}

test_a_trigger_that_never_fires_is_reported() {
	assert_exits 0 sightline trace --board quad --only crash -- "$GUESTS/scenes" phases 1
	assert_has err 'crash was never reached'
}

test_a_bad_trigger_is_refused_with_its_cause() {
	refuses_option "did you mean 'begin'" --resume-on begun
	refuses_option 'did you mean .*sys_enter_write' --pause-on syscall:wriet
	refuses_option 'not a signal' --snapshot-on signal:SIGNOPE
	refuses_option 'with a period' --resume-on cycles//
	refuses_option "takes a function's name" --only syscall:read
	refuses_option 'write signal:SIGSEGV' --snapshot-on SIGSEGV
	refuses_option 'write syscall:io_uring_enter' --resume-on io_uring_enter
	refuses_option 'choose one of them' --only inside --duty 5
	refuses_option 'leave out --per-thread' --board juno --per-thread --duty 5
	refuses_option 'not a percentage' --duty 0
	refuses_option 'chooses one of several versions' --only memcpy
}

test_counters_resume_and_pause_on_the_very_instruction() {
	# It runs 480,000 instructions, and up to 100,000 more as the C library starts.
	trace_scene phases 40 --resume-on instructions/period=350001/ --pause-on instructions/period=400000/
	assert_json report.json '.instructions == 400000 - 350001'
	assert_has err '1 window opened'
}

test_duty_traces_that_share_and_reports_it() {
	local ran
	trace_scene phases 4000 --duty 10
	assert_lacks err warning
	ran=$(grep -Eo '[0-9,]+ instructions ran' err | tr -dc 0-9)
	assert_json report.json ".instructions / $ran | . > 0.09 and . < 0.11"
	assert_has err "$(printf %.2f "$(jq "100 * .instructions / $ran" report.json)")% "
	assert_nothing_lost
}

test_fast_triggers_get_a_warning_and_their_throttling_is_reported() {
	assert_exits 0 sightline trace --board quad --resume-on cycles/period=3000/ --pause-on cycles/period=1500/ \
		--max-sample-rate 100000 -- "$GUESTS/scenes" phases 1000
	assert_has err 'may throttle'
	assert_has err 'divides the other'
	assert_has err 'throttled the events'
	assert_has err 'windows opened'
}

test_a_snapshot_keeps_only_the_newest_trace() {
	for board in quad armv9 etb; do
		trace_scene flood 1000000 --timing off --board $board --snapshot -m ,64K
		assert_equal "$(counts_of before inside after)" "0 0 2001"
		assert_equal "$(perf_branches current after)" 1000
		[ "$(stat -c %s perf.data)" -lt 100000 ]
	done
}

test_a_snapshot_is_saved_on_a_fatal_signal() {
	STATUS=139 trace_scene fault 1000000 --timing off --snapshot -m ,64K
	assert_equal "$(counts_of before after crash)" "0 2001 2"
}

test_snapshot_on_saves_what_led_up_to_that_moment() {
	trace_scene flood 1000000 --timing off --snapshot-on begin -m ,64K
	assert_equal "$(counts_of before inside after)" "0 2001 0"
	assert_has err 'in 1 snapshot'
}

has_snapshot() {
	kill -USR2 "$recorder"
	sightline report --json >report.json 2>/dev/null && [ "$(counts_of inside)" = 2001 ]
}

test_sigusr2_to_the_parent_of_the_program_takes_a_snapshot_whoever_sends_it() {
	local sightline
	linger linger --snapshot -m ,64K
	sightline=$recorder
	recorder=$(awk '$1 == "PPid:" { print $2 }' "/proc/$guest/status")
	eventually has_snapshot
	exec 3>&-
	wait "$sightline"
}

test_sigusr2_takes_a_snapshot_and_tracing_goes_on() {
	linger linger --snapshot -m ,64K
	eventually has_snapshot
	exec 3>&-
	wait "$recorder"
	sightline report --json >report.json
	assert_equal "$(counts_of after)" 2001
	[ "$(counts_of inside)" -ge 2001 ]
}
