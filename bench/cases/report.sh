# shellcheck shell=bash
# The whole report process on one thread, against OpenCSD and perf.

declare -A targets=([sqlite3]=130 [lua]=130 [gzip]=130 [cc1]=55)

for name in "${WORKLOADS[@]}" "${LARGE_WORKLOADS[@]}"; do
	heading "report -j 1, $name"
	record "$name" "$(workload "$name")"
	instructions=$(sightline report --json "$name.data" | jq .instructions)
	note capture "$((instructions / 1000000)) M instructions, $(megabytes "$name")"
	measure report "sightline report -j 1 $name.data" \
		opencsd "$TOOLS/opencsd-judge --count $name.data >theirs" \
		perf "perf report --stdio --itrace=i1000i -i $name.data"
	[ "$instructions" = "$(cat theirs)" ] || {
		echo "$name: OpenCSD found another number of instructions" >&2 && exit 1
	}
	faster "against OpenCSD, only counting" report opencsd "${targets[$name]:-}"
	faster "against perf report --itrace=i1000i" report perf
	note memory "$(peak_memory "sightline report -j 1 $name.data") MB"
	rm "$name.data"
done
