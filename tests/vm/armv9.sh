# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: ETE with TRBE, SPE and the core PMU, under stock perf.
. ./common.sh

record() {
	perf record -q -N -B --no-bpf-event --per-thread "$@"
}

# perf cannot decode one thread's trace from several TRBEs.
taskset -p 4 $$ >/dev/null

# Each unit interrupts when half of its ring is full. All fits, so perf need not keep up.
record -o filled.data -e cs_etm//u -m,256K -- ./scenes flood 45000
if [ "$1" = all ]; then
	triggers=syscalls:sys_enter_getppid/aux-action=resume/,syscalls:sys_enter_getpgid/aux-action=pause/
	record -o paused.data -T -e "{cs_etm/aux-action=start-paused,timestamp=1/u,$triggers}" -- \
		./scenes syscalls 1000
	record -o sampled.data -e instructions:u -c 10000 -- ./known_counts
	perf stat -x, -o counted.txt -e instructions:u -- ./known_counts
	record -o spe.data -e arm_spe/jitter=1/u -c 1024 -m,64K -- ./memory_walk read 4194304 64 2
fi
grep -E 'trbe|spe' /proc/interrupts >interrupts
