# shellcheck shell=bash
# What tracing costs.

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
