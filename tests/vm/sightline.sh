# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: the kernel's drivers, under Sightline.
. ./common.sh

set_cpu1() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

# across_hotplug COMMAND...: CPU 1 is offline as it starts. Its program then runs there.
across_hotplug() {
	set_cpu1 0
	"$@" -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online && sleep 1 &&
		taskset 2 ./disturbed 100000'
}

logged shared trace shared --sink tmc_etr0 -- ./disturbed 10000 2
trace wide -a --sink tmc_etr0 -- sh -c 'taskset 1 ./disturbed 10000 & taskset 2 ./disturbed 10000; wait'
trace snapshot --snapshot -m ,64K --sink tmc_etf0 --per-thread -- ./scenes flood 100000
trace filtered --filter 'filter inside' -- ./scenes phases 3
note crowded ./sightline trace --filter before,inside,after,begin,end -- ./scenes phases 1
note lacking ./sightline trace -e cs_etm/contextid2/u -- ./exit0
trace paused --per-thread --resume-on begin --pause-on end -- ./scenes phases 3
trace kernel -e cs_etm//uk --per-thread -- ./branches
across_hotplug trace hotplug
across_hotplug ./sightline stat --board host --json -o stat.json -e task-clock,page-faults,cycles
across_hotplug ./sightline record --board host -o samples.data -e cpu-clock -c 200000

for sink in etb0 tmc_etf0 tmc_etr0; do
	logged linux-$sink taskset 1 ./sightline trace --board host -o scenario.data --sink $sink \
		--per-thread --drain switch -m ,1M -- ./exit0
done
