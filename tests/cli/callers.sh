# shellcheck shell=bash
# On a virtual board, a part of a run has the stacks that a trace of all of it has.

# The distinct stacks that the guest's own code has in a capture.
own_stacks() {
	sightline export -f folded -o - "$@" 2>/dev/null | sed 's/ [0-9]*$//' |
		grep -E ';(leaf|rare|left|right|wander|handler)$' | sort -u
}

# check_part OPTION...
check_part() {
	[ -e whole ] || {
		sightline trace -q --board quad -o whole.data -- "$GUESTS/tangle"
		own_stacks whole.data >whole
	}
	sightline trace -q --board "${BOARD:-quad}" "$@" -- "$GUESTS/tangle"
	own_stacks >part
	[ -s part ]
	assert_equal "$*: $(comm -13 whole part)" "$*: "
}

test_a_window_starts_with_its_true_callers() {
	check_part --only rare
	assert_equal "$(grep ';rare;leaf$' part)" "$(grep ';rare;leaf$' whole)"
	check_part --resume-on rare --pause-on left
	check_part --resume-on signal:SIGUSR1
	assert_has part 'wander;.*;handler;rare$'
}

test_a_pause_that_ends_where_it_began_does_not_keep_the_old_callers() {
	check_part --pause-on leaf:return --resume-on rare:return
	check_part --duty 10
	check_part -e cs_etm/autofdo,strobe_window=300,strobe_period=5/
}

test_a_snapshot_that_has_wrapped_starts_with_its_true_callers() {
	for board in quad per-core-etr armv9; do
		BOARD=$board check_part --snapshot -m ,16K
		assert_lacks <(sightline export -f folded -o - 2>/dev/null) 'unknown caller'
	done
}

test_a_filtered_or_triggered_snapshot_has_true_callers() {
	check_part --filter 'filter rare'
	check_part --snapshot -m ,16K --only right
	check_part --snapshot-on signal:SIGUSR1 -m ,16K --per-thread
}

test_a_snapshot_stores_only_the_callers_of_the_trace_that_it_keeps() {
	sightline trace -q --board quad --snapshot -m ,16K --filter 'filter leaf' -- "$GUESTS/tangle"
	[ "$(stat -c %s perf.data)" -lt $((200 * 1024)) ]
}

test_a_bundle_carries_the_callers_and_perf_passes_over_them() {
	check_part --only rare
	assert_has <(sightline dump --records) ' CALLERS size='
	sightline export -f bundle -o run.tar
	own_stacks run.tar | diff part -
	command -v perf >/dev/null || skip "perf is not installed"
	perf script -f --no-itrace --show-task-events >out
	assert_has out 'PERF_RECORD_EXIT'
}
