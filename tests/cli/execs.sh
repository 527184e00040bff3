# shellcheck shell=bash
# Programs at one address are told apart across an exec, in trace that has no timestamps.

# stage NAME NOPS TURNS [FLAG...]: a program that spins in NAME, makes system calls, and becomes
# the one that its arguments name. All have their entry point and their SVCs at the same addresses.
stage() {
	cat >stage.S <<-END
		.globl _start
		.type _start, %function
		_start: bl $1
		mov x8, #124; svc #0
		bl $1
		ldr x0, [sp, #16]; add x1, sp, #16; mov x2, #0; mov x8, #221; svc #0
		mov x0, #0; mov x8, #93; svc #0
		.size _start, . - _start
		.type $1, %function
		$1: ldr x9, =$3
		1: .fill $2, 4, 0xd503201f
		subs x9, x9, #1; b.ne 1b; ret
		.size $1, . - $1
	END
	aarch64-linux-gnu-gcc -nostdlib -static "${@:4}" -o "$1" stage.S
}

untimed() {
	traced -a -e cs_etm/timestamp=0/u "$@"
	assert_json report.json '[.gaps[]] | add == 0'
}

# Counting, with any number of threads, and the ordered path give the same.
assert_all_agree() {
	local jobs
	for jobs in 1 2 5; do
		assert_equal "$(sightline report --json -j $jobs | jq -c .functions)" "$(jq -c .functions report.json)"
	done
	assert_equal "$(sightline export --format folded -o - | sed 's/.*;//' | awk '{ n[$1] += $2 } END { for (f in n) print f "=" n[f] }' | sort)" \
		"$(jq -r '.functions | group_by(.name)[] | "\(.[0].name)=\(map(.instructions) | add)"' report.json | sort)"
}

test_each_of_a_chain_of_static_programs_gets_its_own_counts() {
	stage one 0 1000
	stage two 3 200
	stage three 7 30
	untimed --drain switch -- ./one ./two ./three ./one ./two
	assert_equal "$(counts_of one two three)" '8008 4008 544'
	assert_all_agree
}

test_an_exec_that_fails_changes_nothing() {
	stage one 0 1000
	stage two 3 200
	untimed --drain switch -- ./one ./two ./absent
	assert_equal "$(counts_of one two)" '4004 2004'
}

test_a_program_whose_trace_was_drained_at_the_exec_gets_none_of_the_next_one() {
	stage one 0 1000
	stage two 3 200
	untimed -- ./one ./two
	assert_equal "$(counts_of one two)" '4004 2004'
}

test_programs_at_different_addresses_are_all_found_across_several_execs() {
	stage one 0 1000
	stage two 3 200 -Wl,-Ttext=0x800000
	stage three 7 30 -Wl,-Ttext=0xc00000
	untimed --drain switch -- ./one ./two ./three
	assert_equal "$(counts_of one two three)" '4004 2004 544'
}

test_a_long_fragment_gives_the_same_with_any_number_of_threads() {
	stage one 0 10000000
	stage two 1 10000000
	untimed --drain switch -- ./one ./two
	assert_equal "$(counts_of one two)" '40000004 60000004'
	assert_all_agree
}

test_children_on_several_cpus_match_a_trace_with_timestamps() {
	local link
	cat >parent.c <<-'END'
		#include <sys/wait.h>
		#include <unistd.h>
		volatile int sum;
		__attribute__((noinline)) void NAME(void) { for (int i = 0; i < TURNS; i++) sum += i; }
		int main(int argc, char **argv)
		{
			for (int i = 0; i < 6 && argc > 1; i++)
				if (!fork()) {
					NAME();
					execv(argv[1], argv + 1);
				}
			NAME();
			while (wait(0) > 0)
				;
		}
	END
	for link in -static -no-pie; do
		aarch64-linux-gnu-gcc -O1 $link -DNAME=before -DTURNS=30000 -o parent parent.c
		aarch64-linux-gnu-gcc -O0 $link -DNAME=after -DTURNS=50000 -o child parent.c
		traced -a -- ./parent ./child
		counts_of before after >timed
		untimed -- ./parent ./child
		counts_of before after | diff - timed
		untimed --drain switch -- ./parent ./child
		counts_of before after | diff - timed
		assert_all_agree
	done
}

# An exec often moves its thread to another CPU.
test_switch_records_place_trace_that_shows_no_exec() {
	forged <<-END
		tracer cpu=0
		tracer cpu=1
		comm first cpu=0
		$(map_loop three)
		switch cpu=0
		switch out
		switch cpu=1
		comm second exec
		$(map_loop five)
		trace cpu=1 sync tid:1 go:0x1000 EEE
		trace cpu=0 sync tid:1 go:0x1000 EE
	END
	assert_counts 'five=15 three=6'
}

# Neither program makes a system call on CPU 0, and the exec is on CPU 1.
test_a_thread_that_comes_back_to_a_cpu_after_an_exec_elsewhere_has_the_new_program() {
	local turns=(go:0x1000 EE x:061d go:0x1004 x:04)
	forged <<-END
		tracer cpu=0
		tracer cpu=1
		comm first cpu=0
		$(map_loop five)
		switch cpu=0
		switch out
		switch cpu=1
		switch out
		switch cpu=0
		switch out
		switch cpu=1
		comm second exec
		$(map_loop three)
		switch out
		switch cpu=0
		trace sync tid:1 ${turns[*]} ${turns[*]} ${turns[*]}
	END
	assert_counts 'five=22 three=7'
}
