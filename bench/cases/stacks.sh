# shellcheck shell=bash
# Answers that need call stacks, as whole processes on one thread, against OpenCSD only counting.

declare -A targets=([sqlite3]=40 [lua]=40 [gzip]=40 [cc1]=20)

for name in "${WORKLOADS[@]}" "${LARGE_WORKLOADS[@]}"; do
	heading "stacks with -j 1, $name"
	record "$name" "$(workload "$name")"
	measure total "sightline report --total -j 1 $name.data" \
		folded "sightline export --format folded -j 1 -o folded $name.data" \
		html "sightline export --format html -j 1 -o report.html $name.data" \
		opencsd "$TOOLS/opencsd-judge --count $name.data >theirs"
	[ "$(awk '{ sum += $NF } END { printf "%.0f", sum }' folded)" = "$(cat theirs)" ] || {
		echo "$name: OpenCSD found another number of instructions" >&2 && exit 1
	}
	target=${targets[$name]:-}
	faster "report --total" total opencsd "$target"
	faster "folded stacks" folded opencsd "$target"
	faster "the HTML report" html opencsd "${target:+$((target / 2))}"
	note "memory, report --total" "$(peak_memory "sightline report --total -j 1 $name.data") MB"
	rm "$name.data"
done

heading "stacks with -j 1, lua with the timing model"
record timed "$(workload lua)" "--timing on"
measure total "sightline report --total -j 1 timed.data" opencsd "$TOOLS/opencsd-judge --count timed.data"
faster "report --total" total opencsd "${targets[lua]}"
