# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: the L2 PMU, and CoreSight as ACPI describes it.
. ./common.sh

./l2_counts >l2.txt
grep l2-cache-pmu /proc/interrupts >interrupts
[ "$1" = all ] || exit 0
perf record -q -N -B --no-bpf-event -o traced.data -e cs_etm//u --per-thread -- ./disturbed 10000
date +%Y >year
