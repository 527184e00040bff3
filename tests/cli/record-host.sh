# shellcheck shell=bash
# record on the host's own kernel. Page faults stand in for a counter where a known count is needed.

need_whole_cpus() {
	perf stat -a -e page-faults -o /dev/null -- true 2>/dev/null || skip "whole CPUs may not be watched here"
}

# perf watches Sightline too, so that both see the very same run.
test_a_cpu_clock_profile_agrees_with_perfs() {
	local theirs
	need_perf_events
	perf record -q -N -e cpu-clock:u -F 2000 -o theirs.data -- \
		sightline record --board host -e cpu-clock:u -F 2000 -- "$TOOLS/sampled" 100000000 1
	sightline report --json >report.json
	perf script -i theirs.data -F ip,sym >theirs
	perf script -F ip,sym >ours
	for name in hot cold; do
		theirs=$(grep -c " $name$" theirs)
		assert_near "$(of_function $name samples)" "$theirs" 15
		assert_equal "$(of_function $name samples)" "$(grep -c " $name$" ours)"
	done
}

test_frame_pointers_give_stacks_that_perf_agrees_with() {
	need_perf_events
	sampled perf.data --board host -g -e page-faults:u -c 1 -- "$TOOLS/sampled" 1 500
	assert_equal "$(of_function touch samples)" 500
	assert_equal "$(perf_stacks | grep -c ';main;outer;touch$')" 500
	assert_equal "$(of_function outer total)" "$(perf_stacks | grep -c ';outer')"
}

test_a_software_events_period_is_kept() {
	need_perf_events
	sampled perf.data --board host --per-thread -e page-faults:u -c 10 -- "$TOOLS/sampled" 1 500
	assert_equal "$(of_function touch samples) $(of_function touch self)" "50 500"
}

test_dwarf_gives_stacks_without_frame_pointers() {
	need_perf_events
	for capture in c.apc perf.data; do
		sampled $capture --board host --per-thread --call-graph dwarf -e page-faults:u -c 10 \
			-- "$TOOLS/sampled-without-frames" 1 200
		assert_equal "$(of_function touch self)" 200
		for name in outer main _start; do
			[ "$(of_function $name total)" -ge 200 ] || fail "$name is not among the callers"
		done
	done
	assert_equal "$(perf_stacks | grep -c ';main;outer;touch$')" 20
}

# The function that the linker discards leaves rules at the addresses of those that it keeps.
test_debug_frame_gives_stacks_also_from_a_separate_file() {
	local flags=(-O1 -g -fomit-frame-pointer -fno-{asynchronous-,}unwind-tables -ffunction-sections)
	need_perf_events
	echo 'void unused(void) { __asm__(".fill 65536"); }' >unused.c
	cc "${flags[@]}" -pie -fPIE -Wl,--gc-sections -o whole unused.c "$SOURCE/tests/tools/sampled.c"
	objcopy --only-keep-debug --compress-debug-sections whole split.debug
	objcopy --strip-debug --add-gnu-debuglink=split.debug whole split
	for program in split whole; do
		sampled perf.data --board host --per-thread --call-graph dwarf -e page-faults:u -c 10 \
			-- ./$program 1 200
		sightline export -f folded -o stacks
		assert_has stacks "^$program;_start;.*;main;outer;touch 200$"
	done
}

test_a_stack_that_outgrows_its_copy_or_its_chain_has_an_unknown_caller() {
	need_perf_events
	cat >deep.c <<-'END'
		char pages[1 << 22];
		void touch(volatile char *at) { for (int i = 0; i < 1 << 20; i += 4096) at[i] = 1; }
		void far(void) { touch(pages); }
		void near(void) { touch(pages + (1 << 21)); }
		void down(int left) { if (left) down(left - 1); else far(); }
		int main(void) { down(1000); near(); return 0; }
	END
	cc -O0 -o deep deep.c
	for method in fp dwarf; do
		[ $method = dwarf ] || [ "$(</proc/sys/kernel/perf_event_max_stack)" = 127 ] || continue
		sampled perf.data --board host --per-thread --call-graph $method -e page-faults:u -c 4 -- ./deep
		sightline export -f folded -o stacks
		assert_has stacks '^deep;\[unknown caller\];down;.*;far;touch '
		assert_has stacks ';main;near;touch '
		assert_lacks stacks 'unknown caller.*;near;'
	done
}

test_the_kernels_functions_have_names() {
	need_whole_cpus
	grep -qm 1 '^[1-9a-f].* _stext$' /proc/kallsyms || skip "the kernel's addresses are hidden"
	sampled perf.data --board host -e context-switches -c 1 --call-graph dwarf -- sleep 0.01
	assert_json report.json '.events[0].functions | any(.name | test("schedule")) and any(.name | test("nanosleep"))'
	perf_stacks >stacks
	assert_has stacks 'schedule'
}

test_deltas_add_up_on_a_real_kernel_that_loses_samples() {
	need_whole_cpus
	# The recorder is stopped while the faults come, so its one page must overflow.
	# shellcheck disable=SC2016
	sampled c.apc --board host --apc-protocol 8 -a -m 1 -e page-faults -c 1 -- \
		sh -c 'kill -STOP $PPID; "$0" 1 5000; kill -CONT $PPID' "$TOOLS/sampled"
	sightline dump --records c.apc >records
	[ "$(sum_field records APC_CHANGE change)" -ge $(($(jq .samples report.json) + 4000)) ] ||
		fail "the changes of the lost samples are missing"
}

test_a_loss_at_the_very_end_is_counted() {
	need_perf_events
	perf record -q -N -e dummy:u -o theirs.data -- true 2>/dev/null
	perf evlist -v -i theirs.data >attr
	grep -q LOST attr || skip "this kernel does not count each event's losses"
	# The recorder is woken only after the program has ended, so no record follows the loss.
	# shellcheck disable=SC2016
	sampled perf.data --board host --per-thread -m 1 -e page-faults:u -c 1 -- sh -c '
		kill -STOP $PPID
		(until grep -q zombie /proc/$$/status; do sleep 0.01; done; kill -CONT $PPID) &
		exec "$0" 1 5000' "$TOOLS/sampled"
	assert_has err 'records did not fit'
	assert_json report.json '.samples + .lost_records >= 5000'
}

test_a_running_process_can_be_sampled() {
	local pid
	need_perf_events
	"$TOOLS/sampled" 100000000000 1 &
	pid=$!
	# shellcheck disable=SC2064
	trap "kill $pid" RETURN
	eventually grep -q sampled "/proc/$pid/maps"
	sampled perf.data --board host -e cpu-clock:u -p $pid -- "$TOOLS/sampled" 100000000 1
	assert_json report.json ".functions[0].name == \"hot\" and [.threads[].pid] == [$pid]"
	assert_equal "$(perf script -f --show-mmap-events | grep -c 'rw-p \[stack\]')" 0
	sightline record --board host -d -e cpu-clock:u -p $pid -- true
	perf script -f --show-mmap-events >listed
	assert_has listed 'rw-p \[stack\]'
}
