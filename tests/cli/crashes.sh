# shellcheck shell=bash
# What "last" shows of a crash: the thread, its first fault, and the signal.

# crash STATUS ARGUMENT...: leaves the answer in ./last.json.
crash() {
	assert_exits "$1" sightline trace --board quad --snapshot -- "$GUESTS/crashes" "${@:2}"
	sightline last --json >last.json
}

assert_last() {
	assert_json last.json "[.stack[].name] as \$stack | $1"
}

test_the_worker_that_aborts_is_shown_with_its_signal() {
	for how in abort abort-raise-again; do
		crash 134 $how
		assert_last '.signal == "SIGABRT" and .ending_tid == .tid and .tid != .pid'
		# shellcheck disable=SC2016 # For jq.
		assert_last '$stack | index("give_up") and (index("raise_again") | not)'
	done
	assert_has <(sightline last) '^This thread took SIGABRT, which killed the process'
}

# check_first_fault HOW STATUS KILLED_BY
check_first_fault() {
	crash "$2" "$1"
	assert_last ".signal == \"SIGSEGV\" and .handled and .killed_by == $3 and .fault == \"data fault\""
	assert_last '[.stack[-3:][].name] == ["worker", "first_fault", "store"] and (.code[-1].completed | not)'
}

test_the_way_to_the_first_fault_is_shown_whatever_its_handler_does() {
	check_first_fault raise-again 139 '"SIGSEGV"'
	check_first_fault fault-again 139 '"SIGSEGV"'
	check_first_fault abort-instead 134 '"SIGABRT"'
	check_first_fault exit-instead 3 null
	sightline last >out
	assert_has out '^It took SIGSEGV there, and ran a handler'
	assert_has out '^This thread ended the process, with exit status 3'
}

test_a_fault_that_the_program_got_over_is_not_the_crash() {
	for how in jump-out repair; do
		crash 134 $how
		assert_last '.signal == "SIGABRT" and (.handled | not) and any(.stack[]; .name == "give_up")'
	done
}

test_a_workers_trap_and_bad_call_are_found() {
	crash 133 trap
	assert_last '.signal == "SIGTRAP" and .fault == "trap" and .stack[-1].name == "worker"'
	for how in bad-call bad-call-raise-again; do
		crash 139 $how
		assert_last '.signal == "SIGSEGV" and .code[-1].name == "call_nowhere" and (.code[-1].text | test("blr"))'
	done
}

test_a_childs_crash_is_found_though_its_parent_ends_well() {
	crash 0 abort in-a-child
	assert_last '.signal == "SIGABRT" and any(.stack[]; .name == "give_up")'
	crash 0 raise-again in-a-child
	assert_last '.signal == "SIGSEGV" and .stack[-1].name == "store"'
}

test_the_thread_that_exits_with_a_failure_is_shown() {
	crash 2 exit
	assert_last '.exit_status == 2 and .signal == null and any(.stack[]; .name == "worker")'
}

test_a_signal_whose_thread_is_not_known_is_said_to_be_so() {
	crash 137 kill
	assert_last '.killed_by == "SIGKILL" and .ending_tid == null'
	assert_has <(sightline last) '^SIGKILL killed the process; the capture does not say which thread'
}

# As in a capture from a real kernel.
test_without_stated_incidents_the_trace_still_shows_the_crash() {
	crash 134 abort
	sed -i 's/killed\x00/------\x00/' perf.data
	sightline last --json >last.json
	assert_last '.signal == null and any(.stack[]; .name == "give_up")'
	crash 139 raise-again
	sed -i 's/killed\x00/------\x00/; s/handled\x00/-------\x00/' perf.data
	sightline last --json >last.json
	assert_last '.signal == null and .handled and .stack[-1].name == "store"'
}

test_an_earlier_moment_has_no_signal() {
	crash 134 abort
	sightline last --json --time ",$(($(jq .time last.json) - 100))ns" >earlier.json
	assert_json earlier.json '.signal == null and .killed_by == null'
}

slow_test_later_qemus_show_the_same_crashes() {
	use_qemu_version 10.2
	test_the_worker_that_aborts_is_shown_with_its_signal
	test_the_way_to_the_first_fault_is_shown_whatever_its_handler_does
	test_a_workers_trap_and_bad_call_are_found
	test_a_childs_crash_is_found_though_its_parent_ends_well
}

slow_test_gos_crashes_are_found_and_its_preemption_leaves_no_gap() {
	cat >crash.go <<-END
		package main
		import ("os"; "runtime"; "time")
		var total int
		var place *int
		//go:noinline
		func store() { *place = 1 }
		//go:noinline
		func tolerate() { defer func() { recover() }(); store() }
		//go:noinline
		func index(a []int) int { return a[3] }
		func worker() {
			time.Sleep(time.Millisecond)
			runtime.GC()
			if os.Args[1] == "nil" { store() }
			tolerate()
			total = index(nil)
		}
		func main() { go worker(); for { total++ } }
	END
	GOARCH=arm64 GOCACHE=$SIGHTLINE_CACHE/go GOFLAGS='' go build -o crash crash.go
	export GOMAXPROCS=2
	STATUS=2 traced -- ./crash index
	assert_nothing_lost
	assert_json report.json 'any(.functions[]; .name | test("asyncPreempt"))'
	sightline last --json >last.json
	assert_last '.exit_status == 2 and .signal == null and any(.stack[]; .name == "main.index")'
	GOTRACEBACK=crash assert_exits 134 sightline trace --board quad --snapshot -- ./crash nil
	sightline last --json >last.json
	assert_last '.signal == "SIGSEGV" and .killed_by == "SIGABRT" and .stack[-1].name == "main.store"'
}

slow_test_rusts_aborting_panic_and_its_fault_are_found() {
	local rust
	rust=$(outside rust)
	cat >crash.rs <<-END
		#[inline(never)]
		fn fail(count: usize) {
			if count > 1 { unsafe { (8 as *mut usize).write_volatile(count) } }
			panic!("no");
		}
		fn main() {
			std::thread::spawn(|| fail(std::env::args().count()));
			loop { std::thread::yield_now() }
		}
	END
	"$rust/run" rustc --sysroot "$rust/usr" --target aarch64-unknown-linux-gnu -O -C panic=abort \
		-C linker=aarch64-linux-gnu-gcc crash.rs
	assert_exits 134 sightline trace --board quad --snapshot -- ./crash
	sightline last --json >last.json
	assert_last '.signal == "SIGABRT" and .tid != .pid and any(.stack[]; .name == "crash::fail")'
	assert_exits 139 sightline trace --board quad --snapshot -- ./crash fault
	sightline last --json >last.json
	assert_last '.signal == "SIGSEGV" and .handled and any(.stack[]; .name == "crash::fail")'
}
