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

heading "trace, against the same with no image store"
for name in "${WORKLOADS[@]}"; do
	trace=$(on_board "trace -o $name.data" "$(workload "$name")")
	BEFORE_EACH="rm -rf $name.data empty" measure none "SIGHTLINE_STORE_LIMIT=0 $trace" stored "$trace" \
		first "SIGHTLINE_STORE=$PWD/empty $trace"
	costs "$name, its files stored" stored none 1.05
	costs "$name, the first time" first none
done
