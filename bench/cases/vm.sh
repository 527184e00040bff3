# shellcheck shell=bash
# What the models cost a virtual machine. The peer is the same machine on a board with no devices.

dtc -q -o bare.dtb - <<<'/dts-v1/; / { cpus { cpu@0 {}; cpu@1 {}; cpu@2 {}; cpu@3 {}; }; };'
cp "$GUESTS/disturbed" .
record="perf record -N -B --no-bpf-event --per-thread -o perf.data"
quietly "sightline vm --board bare.dtb -- true </dev/null" # Fetches the root.

heading "vm: boot, perf record and power-off"
RUNS=$((RUNS < 3 ? RUNS : 3)) measure \
	trace "sightline vm -- $record -e cs_etm//u ./disturbed 100000 </dev/null" \
	trbe "sightline vm --board armv9 -- $record -e cs_etm//u ./disturbed 100000 </dev/null" \
	spe "sightline vm --board armv9 -- $record -e arm_spe//u -c 4096 ./disturbed 100000 </dev/null" \
	l2 "sightline vm --board quad -- perf stat -a -e l2cache_0/total-requests/ ./disturbed 100000 </dev/null" \
	sample "sightline vm --board bare.dtb -- $record -e dummy ./disturbed 100000 </dev/null" \
	boot "sightline vm --board bare.dtb -- ./disturbed 100000 </dev/null"
costs "against the same with no models" trace sample 3
costs "against no models and no perf" trace boot 3
costs "armv9's TRBE, against perf with no models" trbe sample 3
costs "armv9's TRBE, against no models and no perf" trbe boot 3
costs "armv9's SPE, against perf with no models" spe sample 3
costs "armv9's SPE, against no models and no perf" spe boot 3
costs "quad's L2 PMU, against no models and no perf" l2 boot 3
