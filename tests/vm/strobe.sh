# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: stock perf, with the kernel's own configuration for strobing.
. ./common.sh

# record NAME TERMS
record() {
	taskset 1 perf record -q -N -B --no-bpf-event -o "$1.data" -e "cs_etm/$2/u" --per-thread \
		-- ./scenes phases 300
}

record preset autofdo,preset=2
parameters=/sys/kernel/config/cs-syscfg/features/strobing/params
echo 1000 >$parameters/window/value
echo 19 >$parameters/period/value
record parameters autofdo,timestamp=1
