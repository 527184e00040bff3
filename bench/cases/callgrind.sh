# shellcheck shell=bash
# The timing model, beside the tool that people use to model caches and branches on the host.

heading "timed trace, against Callgrind on the host's build"
for name in "${WORKLOADS[@]}"; do
	program=$(workload "$name")
	BEFORE_EACH="rm -f $name.data" measure trace "$(on_board "trace -o $name.data" "$program")" \
		callgrind "valgrind --tool=callgrind --cache-sim=yes --branch-sim=yes --callgrind-out-file=out ${program#"$ROOT"}"
	costs "$name" trace callgrind 1
done
