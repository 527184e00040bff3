# shellcheck shell=bash
# Runs in the guest, under its bash: what a developer of drivers finds there.
set -e
tree=/sys/firmware/devicetree/base

ls --version >tools
objdump --version >>tools
grep MemTotal /proc/meminfo >memory
cat $tree/notes/inner/text >node
cat $tree/tmc_etr0@*/arm,buffer-size >buffer-size
cmp $tree/tmc_etr0@*/memory-region $tree/reserved-memory/trace@50000000/phandle
grep '^ *50000000-' /proc/iomem >reserved

modprobe -r coresight-tmc
[ ! -e /sys/module/coresight_tmc ]
sh -c 'modprobe coresight_tmc'
modprobe coresight-stm # It needs stm_core.
cut -d' ' -f1 /proc/modules >modules
modprobe nonsense 2>refusal || :

perf record -q -o samples.data -e cpu-clock:k -- dd if=/dev/zero of=/dev/null bs=1 count=50000 2>/dev/null
perf record -q -N -B --no-bpf-event -o trace.data -e cs_etm/@tmc_etr1/u --per-thread -- ./disturbed 10000
