# shellcheck shell=bash
# Call stacks from trace, against programs whose stacks are known.

# assert_stacks <<LINES: the stacks of here(), from main or the first named function, and counts.
assert_stacks() {
	sed -E -n '/;here [0-9]+$/ { s/^[^;]*;(_start;.*;main;|(libc[^;]*;)*)//; p }' folded | sort >found
	sort | diff - found
}

# known CASE [OPTION...]
known() {
	traced "${@:2}" -- "$GUESTS/known_stacks" "$1"
	assert_nothing_lost
	fold
	assert_lacks folded 'unknown caller'
}

test_a_tail_call_replaces_its_caller() {
	known tail
	assert_stacks <<-END
		here 1
		tail_direct;here 1000
		tail_indirect;here 1000
		tail_end;here 1000
	END
}

test_a_plt_stub_leaves_no_frame() {
	known plt
	assert_stacks <<-END
		here 1
		through_plt;here 1000
		through_plt;bsearch;compare;here 1000
	END
	assert_has folded ';through_plt;getpid [0-9]+$'
	assert_lacks folded '@plt;'
}

test_longjmp_lands_in_an_outer_instance_of_a_recursive_function() {
	known longjmp
	assert_stacks <<-END
		here 1
		jumping;jumping;here 1000
	END
}

test_exceptions_unwind_frame_by_frame_and_land_where_the_tables_say() {
	known exceptions
	assert_stacks <<-END
		here 1
		catching;here 20
		catching;throwing;cleanup::~cleanup_[i];here 20
		catching;throwing;throwing;cleanup::~cleanup_[i];here 20
		nesting;here 20
	END
}

test_signal_handlers_stand_on_what_they_interrupted_until_they_return_or_jump_out() {
	known signals
	assert_stacks <<-END
		here 1
		signalled;here 1000
		signalled;kill;returning_handler;here 1000
		signalled;faulting;leaving_handler;here 1000
	END
}

test_each_coroutine_has_its_own_stack() {
	known coroutines
	assert_stacks <<-END
		here 1
		scheduling;here 3002
		first_coroutine;here 1000
		second_coroutine;here 2000
	END
}

test_stacks_follow_threads_from_cpu_to_cpu_and_through_fork() {
	for board in quad per-core-etr armv9 etb; do
		known threads --board $board --migrate 3us
		assert_json report.json '.streams | length > 1'
		assert_stacks <<-END
			here 1
			spawning;here 1
			worker;busy;here 40000
		END
	done
}

test_sampled_stacks_follow_the_same_rules_as_traced_ones() {
	for case in longjmp exceptions coroutines; do
		known $case
		sed 's/ [0-9]*$//' folded | sort -u >traced
		sightline record --board quad -e instructions -c 97 -g -- "$GUESTS/known_stacks" $case
		sightline report --json >report.json
		fold
		grep -E ';main;|_coroutine' folded | sed 's/ [0-9]*$//' | sort -u >sampled
		assert_has sampled 'jumping;jumping;jumping|throwing;throwing|first_coroutine;yield'
		assert_equal "$(comm -13 traced sampled)" ""
	done
}

test_stripped_code_keeps_the_same_depths() {
	aarch64-linux-gnu-strip -o known_stacks "$GUESTS/known_stacks"
	for case in longjmp exceptions; do
		known $case
		grep ';__libc_start_main;' folded | awk -F';' '{ print NF }' | sort -n | tail -1 >named
		traced -- ./known_stacks $case
		fold
		grep ';__libc_start_main;' folded | awk -F';' '{ print NF }' | sort -n | tail -1 | diff named -
	done
}

# Makes perf.data like a real kernel's capture, which has none.
hide_stored_callers() {
	sed -i 's/SLCALLS/-------/g' perf.data
}

test_a_start_in_mid_stack_has_an_unknown_caller_unless_that_is_stored() {
	traced --only busy -- "$GUESTS/known_stacks" threads
	sightline export --format folded -o folded
	assert_stacks <<<'worker;busy;here 40000'
	hide_stored_callers
	sightline export --format folded -o folded
	assert_stacks <<<'[unknown caller];busy;here 40000'
	sightline calls --json busy >busy.json
	assert_json busy.json '.calls == 2000 and .percentiles.min == .percentiles.max'
}

test_gaps_never_invent_a_caller_or_make_the_stack_climb() {
	traced --board etb --drain 150us -- "$GUESTS/known_stacks" longjmp
	assert_json report.json '.gaps.lost > 2'
	fold 2>err
	assert_lacks folded 'unknown caller|(jumping;){5}'
	hide_stored_callers
	fold 2>err
	assert_has err 'the result is incomplete'
	assert_has folded ';\[unknown caller\];(main;)?jumping'
	assert_lacks folded '(jumping;){5}|(jumping|;main);(.*;)?main[; ]'
	assert_exits 3 sightline export --strict --format folded -o folded
}

test_depth_is_bounded_and_the_running_function_is_kept() {
	traced -- "$GUESTS/known_stacks" deep
	fold
	assert_equal "$(awk -F';' '{ print NF }' folded | sort -n | tail -1)" 1024
	assert_has folded ';\[frames omitted\];here 1$'
}

test_totals_hold_at_any_depth_in_a_trace_and_in_samples() {
	cat >deep.c <<-'END'
		#define STAY() __asm__ volatile("")
		__attribute__((noipa)) void leaf(void) { for (volatile int i = 0; i < 20000; i++); }
		__attribute__((noipa)) void inner(int n) { if (n) inner(n - 1); else leaf(); STAY(); }
		__attribute__((noipa)) void between(void) { inner(3000); STAY(); }
		__attribute__((noipa)) void outer(int n) { if (n) outer(n - 1); else between(); STAY(); }
		int main(void) { outer(70000); STAY(); return 0; }
	END
	aarch64-linux-gnu-gcc -O1 -static -o deep deep.c
	for recorder in trace 'record -g -e instructions -c 997'; do
		# shellcheck disable=SC2086
		sightline $recorder -q --board quad -- ./deep
		sightline report --total --json >totals.json
		# shellcheck disable=SC2016
		assert_json totals.json '(.totals | INDEX(.name)) as $f | $f.leaf.self > 100000 and
			([["main", "outer"], ["outer", "between"], ["between", "inner"], ["inner", "leaf"]] |
			all($f[.[0]].total == $f[.[0]].self + $f[.[1]].total))'
	done
}

test_a_cold_part_belongs_to_the_function_that_branches_to_it() {
	local name
	for name in one two; do
		cat >$name.c <<-END
			extern volatile int sink;
			__attribute__((cold, noipa)) static void rare_$name(void) { sink++; }
			__attribute__((noipa)) static void work(int i) { if (i % 10 == 0) { rare_$name(); sink += 3; } sink++; }
			void $name(void) { for (int i = 0; i < 100; i++) work(i); }
		END
	done
	echo 'volatile int sink; void one(void), two(void); int main(void) { one(); two(); return 0; }' >main.c
	aarch64-linux-gnu-gcc -O2 -g -static -freorder-blocks-and-partition -o program main.c one.c two.c
	assert_equal "$(aarch64-linux-gnu-nm program | grep -c ' work.cold$')" 2
	traced -- ./program
	assert_json report.json '[.functions[] | select(.name | startswith("work")).name] == ["work", "work"]'
	fold
	assert_has folded ';main;one;work \(one.c:3\);rare_one '
	assert_has folded ';main;two;work \(two.c:3\);rare_two '
	sightline calls --json work >calls.json
	assert_json calls.json '.calls == 200 and .percentiles.max > .percentiles.min + 5'
	sightline annotate --json work >listing.json
	assert_equal "$(jq '[.. | objects | select(has("address")).self] | add' listing.json)" "$(instructions_in work)"
}

test_self_counts_agree_with_the_report_for_every_function() {
	known exceptions
	sightline report --total --no-inline --json >totals.json
	assert_json totals.json '[.functions[] | [.name, .image, .instructions]] - [.totals[] | [.name, .image, .self]] == []'
}

test_a_trace_without_timestamps_has_stacks_and_says_that_time_is_estimated() {
	known longjmp -e cs_etm/timestamp=0/u --per-thread
	assert_has folded ';main;jumping;jumping;here 1000$'
	sightline calls >out
	assert_has out 'Time is estimated'
}

test_every_real_capture_has_stacks_that_add_up() {
	need_shared
	local compared=0
	for capture in "$SHARED"/captures/snapshot{,-ete}/*/; do
		case $(basename "$capture") in
		a55-test-tpiu | init-short-addr | juno-ret-stck | juno-uname-001 | event_test | tme_tcancel)
			assert_refuses 1 'no code of .* could be read|shows no instruction' sightline report "$capture"
			continue ;;
		esac
		sightline report --json "$capture" >report.json 2>/dev/null
		fold "$capture" 2>/dev/null
		sightline last "$capture" >/dev/null 2>&1
		compared=$((compared + 1))
	done
	[ $compared -gt 10 ]
}

test_a_pause_that_ends_where_it_began_does_not_join_two_calls() {
	cat >program.c <<-END
		volatile int v;
		__attribute__((noipa)) void spin(int n) { while (n--) v++; }
		int main(void) { for (int i = 0; i < 5000; i++) spin(300); }
	END
	aarch64-linux-gnu-gcc -O1 -o program program.c
	traced --duty 10 -- ./program
	sightline calls --json spin >calls.json
	assert_json calls.json '.calls > 100 and (.histogram | length == 1 and .[0].from == .[0].to)'
}

test_without_timestamps_a_stack_follows_its_thread_from_sink_to_sink() {
	local board
	for board in quad per-core-etr armv9; do
		known longjmp --board $board --migrate 50us -e cs_etm/timestamp=0/u
		assert_stacks <<-END
			here 1
			jumping;jumping;here 1000
		END
	done
}

# Whatever is known of each stack must be the end of one that the trace with timestamps has.
test_without_timestamps_no_caller_is_invented_where_the_order_is_unknown() {
	local options
	for options in '--board quad' '--board per-core-etr' '--board per-core-etr -a' '--board juno -a'; do
		# shellcheck disable=SC2086
		traced $options --migrate 50us -e cs_etm/timestamp=0/u -- "$GUESTS/family" 200
		assert_equal "$(instructions_in work)" $((160 * 401))
		fold
		sed -E -n '/;work [0-9]+$/ { s/ [0-9]+$//; s/^family;//; s/^\[unknown caller\];//; p }' folded >found
		assert_has found 'run;work$'
		assert_equal "$(grep -E -v '^((((_start;)?__libc_start_main;)?__libc_start_call_main;)?main;|(thread_start;)?start_thread;)?run;work$|^work$' found)" ""
	done
}

test_without_timestamps_threads_that_share_a_sink_keep_their_callers() {
	traced --board quad --migrate 100us -e cs_etm/timestamp=0/u -- "$GUESTS/family" 20000
	sightline report --json --callers work >answer.json
	assert_json answer.json '([.callers[] | select(.name == "run").total] | add) > 0.9 * .functions[0].instructions'
}

test_without_timestamps_counts_are_selected_by_the_times_of_the_records() {
	local end
	traced --board quad --drain 100us -e cs_etm/timestamp=0/u -- "$GUESTS/family" 20000
	end=$(sightline dump | sed -n 's/.* AUX .*time=\([0-9]*\)\]$/\1/p' | sort -n | tail -1)
	# At the estimated nanosecond for each instruction, most of them would come after that.
	sightline report --json --time ",$((end + 1))ns" >answer.json
	assert_json answer.json ".instructions == $(jq .instructions report.json)"
}
