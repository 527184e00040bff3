# shellcheck shell=bash
# For the tests of stat.

# stat_json OPTION... -- PROGRAM...: leaves the result in stat.json, and the messages in err.
stat_json() {
	assert_exits 0 sightline stat --json -o stat.json "$@"
}

# count_of INDEX
count_of() {
	jq ".events[$1].count" stat.json
}

# assert_near GOT WANTED PERCENT
assert_near() {
	jq -en "($1 - $2 | fabs) <= $2 * $3 / 100" >/dev/null ||
		fail "line ${BASH_LINENO[0]}: $1 is not within $3% of $2"
}

# quad_with TEXT: compiles quad, with TEXT added to its device tree, into board.dtb.
quad_with() {
	{ cat "$BUILD/boards/quad.dtb.dts" && echo "$1"; } | dtc -q -o board.dtb
}

need_perf_events() {
	perf stat -e task-clock:u -o /dev/null -- true 2>/dev/null || skip "perf events are not allowed here"
}
