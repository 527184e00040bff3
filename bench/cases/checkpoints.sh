# shellcheck shell=bash
# Answers that start at a checkpoint, against a whole pass. It needs 1.5 GB of room.

# A hundredth of the run, from its middle.
window_of() {
	sightline dump "$1.data" | sed -n 's/.*FACT name=checkpoint value=.*,//p' |
		awk '{ end = $1 / 1e9 } END { printf "%.9f,%.9f", end * 0.5, end * 0.51 }'
}

# skips NAME [SCALE]
skips() {
	local window
	record "$1" "$(workload "$@")"
	window=$(window_of "$1")
	heading "one thread, $1, $(megabytes "$1")"
	measure total "sightline report -j 1 --total $1.data" \
		last "sightline last -j 1 $1.data" \
		total_window "sightline report -j 1 --total --time $window $1.data" \
		flat "sightline report -j 1 $1.data" \
		flat_window "sightline report -j 1 --time $window $1.data"
	costs "last, against report --total" last total 0.1
	costs "report --total, 1% against all" total_window total 0.1
	costs "report, 1% against all" flat_window flat 0.1
	rm "$1.data"
}

skips sqlite3
skips cc1
skips lua 16
