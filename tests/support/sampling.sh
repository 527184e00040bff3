# shellcheck shell=bash
# For the tests of record.

# sampled CAPTURE OPTION... -- PROGRAM...: records, on quad unless an option says otherwise, and
# leaves the messages in err and the report in report.json.
sampled() {
	assert_exits 0 sightline record --board quad -o "$1" "${@:2}"
	sightline report --json "$1" >report.json
}

# of_function NAME FIELD: samples, self or total, for the first event of report.json.
of_function() {
	jq --arg name "$1" "[.events[0].functions[] | select(.name == \$name) | .$2] | add // 0" report.json
}

# The stack of each sample of perf.data as stock perf sees it, outermost first, with semicolons.
perf_stacks() {
	perf script -F ip,sym --max-stack 1024 --no-inline 2>perf.err |
		awk 'NF { stack = $2 (stack == "" ? "" : ";") stack; next } stack != "" { print stack; stack = "" }'
}

# sum_field FILE RECORD FIELD: adds up FIELD= over those lines of a listing.
sum_field() {
	awk -v record="$2" -v field="$3=" '$2 == record {
		for (i = 3; i <= NF; i++) if (index($i, field) == 1) sum += substr($i, length(field) + 1)
	} END { printf "%d\n", sum }' "$1"
}

# How many instructions the board said that it ran, in err.
instructions_run() {
	sed -n 's/^sightline: \([0-9,]*\) instructions ran.*/\1/p' err | tr -d ,
}
