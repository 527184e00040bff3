# shellcheck shell=bash
# What tracing costs.

heading "trace, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	BEFORE_EACH="rm -f $name.data" measure qemu "$(bare "$(workload "$name")")" \
		timed "$(on_board "trace -o $name.data" "$(workload "$name")")" \
		untimed "$(on_board "trace --timing off -o $name.data" "$(workload "$name")")"
	costs "$name" timed qemu 8
	costs "$name, with timing off" untimed qemu 2.5
done
busy="$GUESTS/busy_threads $(nproc)"
BEFORE_EACH="rm -f busy.data" measure qemu "$(bare "$busy")" trace "$(on_board "trace --timing off -o busy.data" "$busy")"
costs "a thread on every core, with timing off" trace qemu 3.5
for scale in 1 10; do
	note "memory, lua x $scale" "$(peak_memory "$(on_board "trace -o /dev/null" "$(workload lua $scale)")") MB"
done

heading "trace, against the same with no image store"
for name in "${WORKLOADS[@]}"; do
	trace=$(on_board "trace --timing off -o $name.data" "$(workload "$name")")
	BEFORE_EACH="rm -rf $name.data empty" measure none "SIGHTLINE_STORE_LIMIT=0 $trace" stored "$trace" \
		first "SIGHTLINE_STORE=$PWD/empty $trace"
	costs "$name, its files stored" stored none 1.05
	costs "$name, the first time" first none
done

# The store costs the same however long a run is, so a very short one shows it above the noise.
trace=$(on_board "trace --timing off -o /dev/null" "$ROOT/usr/bin/sqlite3 -version")
BEFORE_EACH="rm -rf empty" RUNS=51 measure none "SIGHTLINE_STORE_LIMIT=0 $trace" stored "$trace" \
	first "SIGHTLINE_STORE=$PWD/empty $trace"
costs "sqlite3 -version, its files stored" stored none
costs "sqlite3 -version, the first time" first none
