# shellcheck shell=bash
# The decoder beyond the plain report, which is in trace.sh: ordered ranges, hard input, threads and
# large captures. It needs 3 GB of room.

record() {
	quietly "$(on_board "trace -o $1.data ${3:-}" "$2")"
}

megabytes() {
	echo "$(($(stat -c %s "$1.data") / 1000000)) MB"
}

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
record timed "$(workload lua)" "-e cs_etm/cycacc,timestamp/u"
against_opencsd "timestamps and cycle counts" timed "$report"
record windows "$(workload lua 20)" "--duty 1"
against_opencsd "1% duty" windows "$report"
aarch64-linux-gnu-gcc -nostdlib -static -o wide "$SOURCE/bench/guests/wide.S"
record wide ./wide
against_opencsd "4 MB of hot code" wide "$report"

heading "report on large captures"
record small "$(workload lua 4)"
record large "$(workload lua 40)"
measure small "sightline report -j 1 small.data" large "sightline report -j 1 large.data" \
	threads "sightline report -j 2 large.data"
faster "-j 2 against -j 1, $(megabytes large)" threads large 1.6
costs "$(megabytes large) against $(megabytes small)" large small 11
note "memory, $(megabytes large)" "$(peak_memory "sightline report -j 2 large.data") MB"
