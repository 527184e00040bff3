# shellcheck shell=bash
# What recording costs, and how fast the capture is reported on.

heading "trace, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	BEFORE_EACH="rm -f $name.data" measure qemu "$(bare "$(workload "$name")")" \
		trace "$(on_board "trace -o $name.data" "$(workload "$name")")"
	costs "$name" trace qemu 2.5
done
busy="$GUESTS/busy_threads $(nproc)"
BEFORE_EACH="rm -f busy.data" measure qemu "$(bare "$busy")" trace "$(on_board "trace -o busy.data" "$busy")"
costs "a thread on every core" trace qemu 3.5
for scale in 1 10; do
	note "memory, lua x $scale" "$(peak_memory "$(on_board "trace -o /dev/null" "$(workload lua $scale)")") MB"
done

for name in "${WORKLOADS[@]}"; do
	heading "report -j 1, $name"
	note capture "$(sightline report --json "$name.data" | jq '.instructions / 1e6 | round') M instructions, \
$(($(stat -c %s "$name.data") / 1000000)) MB"
	measure report "sightline report -j 1 $name.data" \
		opencsd "$TOOLS/opencsd-judge --count $name.data" \
		perf "perf report --stdio --itrace=i1000i -i $name.data"
	faster "against OpenCSD, only counting" report opencsd 60
	faster "against perf report --itrace=i1000i" report perf
	note memory "$(peak_memory "sightline report -j 1 $name.data") MB"
done
