# shellcheck shell=bash
# What sampling with stacks costs, and how fast a million samples are reported on.

heading "record -g, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	BEFORE_EACH="rm -f $name.data" measure qemu "$(bare "$(workload "$name")")" \
		usual "$(on_board "record -g -o $name.data" "$(workload "$name")")" \
		dense "$(on_board "record --timing off -g -e instructions -c 10000 -o $name.data" "$(workload "$name")")"
	costs "$name, cycles at 4000 Hz" usual qemu 8
	costs "$name, every 10,000 instructions, with timing off" dense qemu 2.5
done

heading "report on samples with stacks"
quietly "$(on_board "record --timing off -g -e instructions -c 383 -o million.data" "$(workload sqlite3)")"
note capture "$(sightline report --json million.data | jq .samples) samples, \
$(($(stat -c %s million.data) / 1000000)) MB"
measure report "sightline report million.data" perf "perf report --stdio -i million.data"
faster "against perf report --stdio" report perf 3
