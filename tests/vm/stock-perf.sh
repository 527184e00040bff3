# shellcheck shell=sh
# Runs in the guest: the kernel's drivers, under stock perf.
set -e

record() {
	name=$1
	shift
	perf record -q -N -B --no-bpf-event -o "$name.data" "$@"
}

for sink in etb0 tmc_etf0 tmc_etr0; do
	record $sink -e cs_etm/@$sink/u --per-thread -- ./disturbed 10000
done
# On one CPU: see docs/vm.md on sinks that two CPUs share.
taskset -p 2 $$ >/dev/null
record family -m,2M -e cs_etm/@tmc_etr1/u -- ./disturbed 100000 2
