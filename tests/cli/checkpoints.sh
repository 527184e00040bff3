# shellcheck shell=bash
# A reader that starts at a checkpoint must answer as one that reads the capture from its start.

# long_run CASE [OPTION...]: makes perf.data, and plain/perf.data, which lacks what lets a reader skip.
long_run() {
	sightline trace -q --board "${BOARD:-quad}" "${@:2}" -- "$GUESTS/long_run" "$1" || [ $? -gt 128 ]
	sightline dump >records
	assert_has records 'FACT name=checkpoint'
	mkdir -p plain
	sed 's/checkpoint/----------/g; s/SLCALLS/-------/g' perf.data >plain/perf.data
}

# assert_same_answer COMMAND...
assert_same_answer() {
	sightline "$@" >skipping
	(cd plain && sightline "$@") >reading
	diff reading skipping
}

# For --time: from just after each checkpoint to the next.
windows() {
	sed -n 's/.*name=checkpoint value=.*,//p' records |
		awk 'from { printf "%.9f,%.9f\n", from / 1e9, $1 / 1e9 } { from = $1 + 1 }'
}

late_window() {
	windows | tail -3 | sed -n 1p
}

assert_same_windows() {
	local window
	for window in $(windows); do
		assert_same_answer report --total --json --time "$window"
		assert_lacks skipping 'unknown caller'
	done
}

test_a_window_has_the_stacks_of_a_whole_pass() {
	long_run plain --timing off
	[ "$(windows | wc -l)" -ge 8 ]
	assert_same_windows
	assert_same_answer export --format folded -o - --time "$(late_window)"
	assert_has skipping ';main;.*work;leaf '
}

slow_test_a_window_has_them_when_threads_move_between_sinks() {
	BOARD=armv9 long_run plain --migrate 300us
	assert_same_windows
}

test_there_is_no_checkpoint_while_a_coroutine_is_suspended() {
	long_run coroutine --timing off
	[ "$(windows | wc -l)" -le 6 ]
	assert_same_windows
}

test_last_shows_the_ending_that_a_whole_pass_finds() {
	local how
	for how in plain fault early-fault killed; do
		long_run $how --timing off
		assert_same_answer last --json
		assert_same_answer last --time "0,$(late_window | cut -d, -f1)"
	done
	assert_same_answer last -n 50 --tid "$(sed -n 's/.* FORK .* tid=\([0-9]*\) .*/\1/p' records | sed -n 2p)"
}

slow_test_the_stated_totals_are_those_that_decoding_finds_on_every_board() {
	local board
	for board in armv9 etb juno per-core-etr quad server; do
		BOARD=$board long_run plain --timing off --migrate 2ms
		assert_has records 'FACT name=traced'
		sightline report --json --time "$(late_window)" >stated
		sightline report --json --time "$(late_window)" --strict >decoded
		diff decoded stated
	done
}

test_skipped_trace_is_not_decoded_unless_strict_asks() {
	local at offset
	long_run plain --timing off
	at=$(awk '$2 == "AUXTRACE" && substr($3, 6) + 0 > 20000 && !seen++ { print $1 }' records)
	# Damage at one place can go unnoticed, as where the decoder is still looking for a sync.
	for offset in 4096 9216 14336 18432; do
		head -c 512 /dev/zero | tr '\0' '\10' |
			dd of=perf.data bs=1 seek=$((16#$at + offset)) conv=notrunc status=none
	done
	assert_exits 3 sightline report --strict
	assert_same_answer last
	assert_same_answer report --total --json --time "$(late_window)"
	assert_exits 3 sightline last --strict
}

test_missing_code_is_noticed_even_outside_the_window() {
	aarch64-linux-gnu-gcc -static -pthread -o first "$SOURCE/tests/guests/long_run.c"
	SIGHTLINE_STORE=$PWD/gone sightline trace -q --board quad --timing off -- ./first exec "$GUESTS/long_run"
	rm -r first gone
	sightline last --json >last.json 2>/dev/null
	assert_json last.json '.completeness.whole == false'
}
