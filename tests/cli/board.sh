# shellcheck shell=bash
# Real programs on the virtual board, from the plugin to the report.

test_every_kind_of_branch_decodes_to_its_known_count() {
	traced -- "$GUESTS/branches"
	assert_equal "$(instructions_in _start) $(instructions_in choose)" "4004 6000"
	assert_equal "$(instructions_in leaf) $(instructions_in ask_pid)" "1000 1500"
	assert_json report.json '.instructions == 12504 and .taken_branches == 5999'
	assert_nothing_lost
}

test_the_last_svc_counts_and_the_exit_status_is_passed_on() {
	STATUS=42 traced -- "$GUESTS/exit42"
	assert_json report.json '.instructions == 3'
}

test_blocks_that_end_in_no_branch_are_joined() {
	traced -- "$GUESTS/long_block"
	assert_json report.json '.instructions == 3003 and .taken_branches == 0'
}

test_arguments_environment_descriptors_and_input_are_untouched() {
	local variables=(B=2 "A=1,x y" "PATH=$PATH" "SIGHTLINE_QEMU=$(board_qemu)")
	assert_exits 7 env -i "${variables[@]}" sightline trace --board quad -- \
		"$GUESTS/parrot" -L '' 'a, b' <<<"the input" 3>&- 4>&-
	{
		printf 'argument [%s]\n' "$GUESTS/parrot" -L '' 'a, b'
		printf 'variable [%s]\n' "${variables[@]}"
		printf 'next descriptor 3\nthe input\n'
	} | diff - out
	assert_has err '^to stderr$'
}

test_the_guests_loader_variables_do_not_reach_the_hosts_loader() {
	local root
	root=$(outside workloads)
	traced --sysroot "$root" -- env LD_PRELOAD="$GUESTS/library_one" true
	assert_lacks err 'cannot be preloaded'
	assert_json report.json 'any(.functions[]; .image | endswith("library_one"))'
}

test_a_library_loaded_where_another_was_gets_its_own_instructions() {
	traced -- "$GUESTS/loads_libraries" "$GUESTS/library_one" in_first \
		"$GUESTS/library_two" in_second "$GUESTS/library_one" in_first
	assert_equal "$(instructions_in in_first) $(instructions_in in_second)" "8004 4002"
	assert_nothing_lost
}

test_two_programs_at_one_address_are_told_apart() {
	traced -- "$GUESTS/twin_one" "$GUESTS/long_block"
	assert_equal "$(symbol_address "$GUESTS/twin_one" _start)" "$(symbol_address "$GUESTS/long_block" _start)"
	assert_json report.json '[.functions[] | [(.image | split("/") | last), .instructions]] ==
		[["long_block", 3003], ["twin_one", 2005]]'
}

test_generated_code_decodes_also_after_it_is_rewritten() {
	traced -- "$GUESTS/generated"
	sightline dump --ranges | awk -v start="$(cat out)" '$2 == start { print $4 }' | uniq -c >lengths
	assert_equal "$(xargs <lengths)" "100 11 100 5"
	assert_nothing_lost
}

test_a_crash_leaves_its_trace_up_to_the_faulting_instruction() {
	STATUS=139 traced -- "$GUESTS/null_store"
	assert_json report.json '.instructions == 3'
	assert_equal "$(sightline dump --ranges | awk '!/^#/ { end = $3 } END { print end }')" \
		"$(symbol_address "$GUESTS/null_store" bad_store)"
}

test_handled_faults_stop_at_the_faulting_instruction() {
	traced -- "$GUESTS/interrupted" faults
	assert_equal "$(instructions_in touch)" 200
	assert_nothing_lost
}

test_timer_signals_change_no_count() {
	local rounds signals
	traced -- "$GUESTS/interrupted" "${1:-timer}"
	read -r rounds signals <out
	assert_equal "$(instructions_in work) $(instructions_in write_nothing)" "$((rounds * 201)) $((rounds * 4))"
	assert_equal "$(instructions_in in_handler)" $((signals * 11))
	assert_nothing_lost
}

test_a_handler_that_ran_before_it_was_installed_changes_no_count() {
	test_timer_signals_change_no_count late-timer
	test_timer_signals_change_no_count late-abort-timer
}

test_a_handler_that_is_simply_called_is_no_signal() {
	traced -- "$GUESTS/interrupted" called
	assert_equal "$(instructions_in in_handler)" 33
	assert_nothing_lost
}

board_has_qemu_7() {
	[[ $("$(board_qemu)" --version) == *" version 7."* ]]
}

test_a_handler_that_does_not_return_to_its_branch_leaves_no_gap() {
	for how in never-returns late-never-returns redirected; do
		traced -- "$GUESTS/interrupted" $how
		assert_nothing_lost
	done
}

test_signals_that_come_together_and_chained_handlers_leave_no_gap() {
	traced -- "$GUESTS/interrupted" together
	assert_equal "$(instructions_in in_handler)" $(($(cat out) * 11))
	assert_nothing_lost
}

test_a_thread_has_the_name_that_it_or_another_gave_it() {
	traced -- "$GUESTS/renames"
	assert_json report.json '[.threads[].name] | sort == ["by a file, and ", "by other", "by self"]'
}

# family BOARD [OPTION...]
family() {
	traced --board "$@" -- "$GUESTS/family" 20000
	assert_equal "$(instructions_in work)" $((160 * 40001))
	assert_nothing_lost
}

test_threads_fork_and_exec_are_exact_on_every_board() {
	for board in quad juno etb per-core-etr armv9 server; do
		family $board
		assert_json report.json '[.streams[] | select(.instructions > 0)] | length > 1'
	done
}

test_threads_fork_and_exec_are_exact_with_a_cpu_unplugged() {
	for board in quad juno etb per-core-etr armv9 server; do
		family $board --hotplug off:1@150us,on:1@600us,off:0@700us
	done
}

test_migration_moves_a_thread_over_every_cpu_and_loses_nothing() {
	traced --migrate 500ns -- "$GUESTS/branches"
	assert_json report.json '.instructions == 12504 and ([.streams[].cpu] | sort) == [0, 1, 2, 3]'
	family quad --migrate 20us
}

test_an_unplugged_cpu_runs_nothing() {
	family quad --hotplug off:0@0ns,off:2@0ns
	assert_json report.json '[.streams[] | select(.instructions > 0) | .cpu] | sort == [1, 3]'
}

test_impossible_hotplug_plans_are_refused() {
	local run=(sightline trace --board etb)
	assert_refuses 125 'no CPU 2; it has 0 to 1' "${run[@]}" --hotplug off:2@1ms "$GUESTS/exit42"
	assert_refuses 125 'last one online' "${run[@]}" --hotplug off:1@2ms,off:0@1ms "$GUESTS/exit42"
	assert_refuses 125 'already online' "${run[@]}" --hotplug on:1@1ms "$GUESTS/exit42"
	assert_refuses 125 'write it like off:1@2ms' "${run[@]}" --hotplug 1@1ms "$GUESTS/exit42"
}

test_a_woken_thread_never_runs_before_its_waker() {
	assert_exits 0 sightline record --board quad -e instructions -c 97 -- "$GUESTS/relay"
	perf script -F time,ip,sym --ns | awk '$3 == "ping" || $3 == "pong"' | sort -sn | awk '{ print $3 }' | uniq >turns
	assert_equal "$(wc -l <turns) $(head -n 1 turns)" "100 ping"
}

test_a_daemon_that_closes_every_descriptor_is_followed() {
	traced -- "$GUESTS/unruly" daemon 3
	assert_equal "$(instructions_in work)" 6003
}

test_a_program_that_gives_up_root_is_followed_until_it_execs() {
	setpriv --reuid 65534 true || skip "it needs root"
	cp "$GUESTS/unruly" .
	chmod 755 . unruly
	traced -- ./unruly user 3
	assert_equal "$(instructions_in work)" $((6 * 2001))
	assert_has err '1 threads or programs .* ran unobserved'
	assert_nothing_lost
}

test_an_exec_of_a_descriptor_is_followed() {
	traced -- "$GUESTS/unruly" fexecve 1
	assert_equal "$(instructions_in work)" $((2 * 2001))
	assert_nothing_lost
}

test_a_branch_to_a_misaligned_address_leaves_its_trace() {
	STATUS=135 traced -- "$GUESTS/unruly" wild 1
	assert_equal "$(instructions_in work)" 2001
	assert_nothing_lost
}

test_hundreds_of_forks_are_followed() {
	traced -- "$GUESTS/unruly" forks 200
	assert_equal "$(instructions_in work)" $((200 * 2001))
	assert_nothing_lost
}

slow_test_a_thousand_threads_are_followed() {
	traced -- "$GUESTS/unruly" threads 1000
	assert_equal "$(instructions_in work)" $((1000 * 2001))
	assert_nothing_lost
}

test_an_exec_of_a_host_program_is_reported() {
	[ "$(uname -m)" != aarch64 ] || skip "the host's programs are AArch64"
	STATUS=1 traced -- "$GUESTS/twin_one" /bin/false
	assert_has err 'not AArch64, and ran unobserved'
	assert_json report.json '.instructions == 2005'
}

test_a_script_runs_under_its_aarch64_interpreter() {
	printf '#! %s  an option \n' "$GUESTS/parrot" >script
	chmod +x script
	STATUS=7 traced -- ./script last </dev/null
	assert_equal "$(grep ^argument out | xargs)" \
		"argument [$GUESTS/parrot] argument [an option] argument [./script] argument [last]"
}

test_a_program_that_cannot_run_gets_one_line_and_leaves_no_capture() {
	local run=(sightline trace --board quad)
	echo text >notes && cp notes executable && chmod +x executable && mkdir empty
	assert_refuses 125 'no such program' "${run[@]}" -- ./absent
	head -c 5000 "$GUESTS/family" >partial && chmod +x partial
	assert_refuses 125 'cut short' "${run[@]}" -- ./partial
	assert_refuses 125 'chmod' "${run[@]}" -- ./notes
	assert_refuses 125 'not an AArch64 ELF' "${run[@]}" -- ./executable
	assert_refuses 125 'cannot use absent' "${run[@]}" --sysroot absent -- "$GUESTS/parrot"
	assert_refuses 125 'not on the PATH.*doctor --fix' env -i PATH="$BUILD" HOME="$PWD" "${run[@]}" -- "$GUESTS/exit42"
	assert_refuses 125 'not a QEMU that loads plugins' env SIGHTLINE_QEMU=/bin/false "${run[@]}" -- "$GUESTS/exit42"
	if [ "$(uname -m)" != aarch64 ]; then
		assert_refuses 125 'not AArch64' "${run[@]}" -- /bin/true
		assert_refuses 125 'needs the loader .*--sysroot' "${run[@]}" --sysroot empty -- "$GUESTS/parrot"
	fi
	[ ! -e perf.data ]
}

test_with_no_board_named_a_missing_program_is_still_the_cause() {
	touch notes
	assert_refuses 125 'no such program' sightline trace -- ./absent
	assert_refuses 125 'no such program on the PATH' sightline record -- absent
	cp "$GUESTS/exit42" app
	assert_refuses 125 'write \./app$' sightline trace -- app
	assert_refuses 125 'chmod' sightline trace -- ./notes
}

test_a_script_with_an_aarch64_interpreter_gets_the_virtual_board() {
	[ "$(uname -m)" != aarch64 ] || skip "the host's programs are AArch64"
	mkdir -p root/bin
	cp "$GUESTS/exit42" root/bin/sh
	echo '#!/bin/sh' >script
	chmod +x script
	assert_exits 42 sightline trace --sysroot root -- ./script
	assert_has err 'virtual board quad'
}

test_the_demo_draws_its_picture_and_finds_its_hot_spot() {
	traced -- "$BUILD/examples/raytracer"
	assert_has out '##'
	assert_json report.json '.functions[0].name == "hit_sphere"'
	assert_nothing_lost
}

test_a_long_copy_that_is_interrupted_counts_once() {
	local by
	! board_has_qemu_7 || skip "QEMU 7 has no CPYM or SETM"
	for by in signals forks; do
		traced -- "$GUESTS/long_copies" $by
		assert_equal "$(instructions_in move)" $(($(cat out) * 10))
		assert_nothing_lost
	done
}

check_the_same_counts_under() {
	use_qemu_version "$1"
	test_a_long_copy_that_is_interrupted_counts_once
	test_a_handler_that_ran_before_it_was_installed_changes_no_count
	test_every_kind_of_branch_decodes_to_its_known_count
	test_blocks_that_end_in_no_branch_are_joined
	test_arguments_environment_descriptors_and_input_are_untouched
	test_a_library_loaded_where_another_was_gets_its_own_instructions
	test_two_programs_at_one_address_are_told_apart
	test_generated_code_decodes_also_after_it_is_rewritten
	test_a_crash_leaves_its_trace_up_to_the_faulting_instruction
	test_handled_faults_stop_at_the_faulting_instruction
	test_timer_signals_change_no_count
	test_a_handler_that_is_simply_called_is_no_signal
	test_a_daemon_that_closes_every_descriptor_is_followed
	test_an_exec_of_a_descriptor_is_followed
	test_a_branch_to_a_misaligned_address_leaves_its_trace
	family quad --migrate 50us
	traced -- "$GUESTS/unaligned_atomic"
	assert_equal "$(instructions_in add)" 4000
	test_a_handler_that_does_not_return_to_its_branch_leaves_no_gap
	test_signals_that_come_together_and_chained_handlers_leave_no_gap
}

# Debian's own QEMUs run every test, in make test-systems.
slow_test_qemu_9_2_gives_the_same_counts() {
	check_the_same_counts_under 9.2
}

slow_test_qemu_10_1_gives_the_same_counts() {
	check_the_same_counts_under 10.1
}

slow_test_qemu_10_2_gives_the_same_counts() {
	check_the_same_counts_under 10.2
}
