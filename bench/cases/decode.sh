# shellcheck shell=bash
# The decoder beyond the plain report: ordered ranges, and hard input.

# against_opencsd LABEL CAPTURE COMMAND: the two must also have found the same.
against_opencsd() {
	measure ours "$3 $2.data >ours" opencsd "$TOOLS/opencsd-judge --count $2.data >theirs"
	[ "$(jq '.instructions? // .' ours)" = "$(cat theirs)" ] || {
		echo "$1: OpenCSD found another number of instructions" >&2 && exit 1
	}
	faster "$1, $(megabytes "$2")" ours opencsd 25
	rm "$2.data"
}

heading "ordered ranges from the library, against OpenCSD"
for name in "${WORKLOADS[@]}"; do
	record "$name" "$(workload "$name")"
	against_opencsd "$name" "$name" "$TOOLS/ordered-ranges"
done

heading "report -j 1 on hard input, against OpenCSD"
report="sightline report --json -j 1"
record timed "$(workload lua)" "-e cs_etm/cycacc,cc_threshold=256,timestamp/u"
against_opencsd "timestamps and cycle counts" timed "$report"
record windows "$(workload lua 20)" "--timing off --duty 1"
against_opencsd "1% duty" windows "$report"
aarch64-linux-gnu-gcc -nostdlib -static -o wide "$SOURCE/bench/guests/wide.S"
record wide ./wide
against_opencsd "4 MB of hot code" wide "$report"
