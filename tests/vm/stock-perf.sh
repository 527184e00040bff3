# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: the kernel's drivers, under stock perf.
. ./common.sh

record() {
	perf record -q -N -B --no-bpf-event "$@"
}

for sink in etb0 tmc_etf0 tmc_etr0; do
	record -o $sink.data -e cs_etm/@$sink/u --per-thread -- ./disturbed 10000
done
# With no -o, since perf looks at its output to decide where the capture goes.
logged perf record -m,2M -e cs_etm/@tmc_etr1/u -- ./disturbed 100000 2
