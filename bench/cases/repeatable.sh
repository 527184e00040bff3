# shellcheck shell=bash
# That --repeatable repeats, on a quiet host and a busy one, and what it costs.
# REPEATS sets the number of runs, and BUSY=0 leaves the busy loops out.
# shellcheck disable=SC2034,SC2154 # bench/run reads $median, and unsteady_program sets $program.

# shellcheck source=tests/support/repeatable.sh
. "$SOURCE/tests/support/repeatable.sh"

repeats=${REPEATS:-20}

# count_runs COUNT NAME: adds a line to NAME.figures for each run.
count_runs() {
	unsteady_program "$2"
	for _ in $(seq "$1"); do
		sightline stat --repeatable -e instructions,cycles --json -o stat.json "${program[@]}" </dev/null >/dev/null
		jq -r '"\(.events[0].count) instructions, \(.events[1].count) cycles"' stat.json >>"$2.figures"
	done
}

# beside_busy_loops COMMAND...
beside_busy_loops() (
	loops=()
	trap '[ ${#loops[@]} = 0 ] || kill "${loops[@]}"' EXIT
	for _ in $(seq $((${BUSY:-1} * $(nproc)))); do
		while :; do :; done &
		loops+=($!)
	done
	"$@"
)

# measure_cpu NAME COMMAND [NAME COMMAND]...: as measure, but of user and system time.
measure_cpu() {
	local i TIMEFORMAT='%3U %3S'
	for _ in $(seq "$RUNS"); do
		for ((i = 1; i < $#; i += 2)); do
			{ time quietly "${*:i+1:1}" 2>&3; } 3>&2 2>>"${!i}.times"
		done
	done
	for ((i = 1; i < $#; i += 2)); do
		median[${!i}]=$(awk '{ print ($1 + $2) * 1e6 }' OFMT=%.0f "${!i}.times" | sort -n | sed -n "$(((RUNS + 1) / 2))p")
		rm "${!i}.times"
	done
}

printf '\n%s\n' "--repeatable, $repeats runs each$([ "${BUSY:-1}" = 0 ] || echo ', half of them beside a busy loop on every CPU')"
for name in "${UNSTEADY_PROGRAMS[@]}"; do
	count_runs $((repeats / 2)) "$name"
	beside_busy_loops count_runs $((repeats - repeats / 2)) "$name"
	results=$(sort -u "$name.figures" | wc -l)
	note "$name" "$([ "$results" = 1 ] && echo "always $(sed -n 1p "$name.figures")" || echo "$results results  MISSED")"
done

for seed in 1 1 1 2 3; do
	note "a racy count to 200000, seed $seed" \
		"$(sightline stat --repeatable=$seed --board quad -o /dev/null -- "$GUESTS/unsteady" race)"
done

heading "stat --repeatable of one thread, against stat"
for name in "${WORKLOADS[@]}"; do
	measure plain "$(on_board stat "$(workload "$name")")" repeatable "$(on_board "stat --repeatable" "$(workload "$name")")"
	costs "$name" repeatable plain 1.2
done
measure plain "$(on_board "stat --timing off" "$(workload lua)")" \
	repeatable "$(on_board "stat --timing off --repeatable" "$(workload lua)")"
costs "lua, with timing off" repeatable plain 1.2

heading "The same of several, in CPU time"
for name in raytracer xz go pipeline; do
	unsteady_program "$name" 5
	measure_cpu plain "sightline stat ${program[*]@Q}" repeatable "sightline stat --repeatable ${program[*]@Q}"
	costs "$name" repeatable plain 1.5
done
