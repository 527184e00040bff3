# shellcheck shell=bash
# The whole report process on one thread, against OpenCSD and perf.

for name in "${WORKLOADS[@]}"; do
	heading "report -j 1, $name"
	record "$name" "$(workload "$name")"
	note capture "$(sightline report --json "$name.data" | jq '.instructions / 1e6 | round') M instructions, \
$(megabytes "$name")"
	measure report "sightline report -j 1 $name.data" \
		opencsd "$TOOLS/opencsd-judge --count $name.data" \
		perf "perf report --stdio --itrace=i1000i -i $name.data"
	faster "against OpenCSD, only counting" report opencsd 60
	faster "against perf report --itrace=i1000i" report perf
	note memory "$(peak_memory "sightline report -j 1 $name.data") MB"
done
