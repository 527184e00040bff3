# shellcheck shell=bash disable=SC2154
# The file that trace writes, and what becomes of it when things go wrong.

test_stock_and_current_perf_decode_the_capture() {
	for scope in "" --per-thread -a; do
		trace_scene phases 1 $scope
		assert_equal "$(counts_of before inside after)" "2001 4001 6001"
		assert_equal "$(perf_branches stock inside)" 2000
		assert_lacks perf.err 'CS ETM|out of order'
		assert_equal "$(perf_branches current inside)" 2000
	done
}

test_the_capture_holds_build_ids_and_names_its_board() {
	trace_scene phases 1 --board etb
	perf buildid-list >ids
	assert_has ids "^$(readelf -n "$GUESTS/scenes" | awk '/Build ID/ { print $3 }') .*/scenes$"
	perf report --header-only >header
	assert_has header 'cpudesc : Sightline virtual board etb$'
	assert_has header 'cmdline : sightline trace .*scenes phases 1'
}

test_the_summary_is_short_and_true() {
	trace_scene phases 1
	assert_equal "$(wc -l <err)" 2
	assert_equal "$(grep -Eo '[0-9,]+ instructions' err | tr -dc 0-9)" "$(jq .instructions report.json)"
	assert_has err 'wrote perf.data, with .*B of trace$'
}

test_a_capture_is_for_its_owner_and_the_earlier_one_becomes_old() {
	echo earlier >perf.data
	umask 0
	trace_scene phases 1
	assert_equal "$(stat -c %a perf.data) $(cat perf.data.old)" "600 earlier"
}

test_a_run_that_fails_to_start_leaves_earlier_captures_alone() {
	echo last >perf.data
	echo older >perf.data.old
	assert_exits 125 sightline trace --board quad -- ./absent
	assert_exits 125 sightline trace --board quad --only absent -- "$GUESTS/scenes"
	assert_exits 125 sightline trace --board mixed -C 3 -- "$GUESTS/scenes"
	printf '#!/bin/sh\necho version 7.2\n' >qemu && chmod +x qemu
	assert_refuses 125 'before it had loaded our plugin' env SIGHTLINE_QEMU=./qemu \
		sightline trace --board quad -- "$GUESTS/scenes"
	rm qemu
	assert_equal "$(cat perf.data perf.data.old | xargs)" "last older"
	assert_equal "$(find . -mindepth 1 | sort | xargs)" "./err ./out ./perf.data ./perf.data.old"
}

test_an_unwritable_output_is_refused_before_the_program_runs() {
	local run=(--board quad -- "$GUESTS/scenes" linger 1)
	mkdir folder
	mkfifo pipe
	assert_refuses 125 'cannot write absent/x: No such' sightline trace -o absent/x "${run[@]}"
	assert_lacks out .
	assert_refuses 125 'it is a folder' sightline trace -o folder "${run[@]}"
	assert_refuses 125 'it is not a file' sightline trace -o pipe "${run[@]}"
	assert_refuses 125 'belongs to the program' sightline trace -o - "${run[@]}"
}

test_a_link_is_followed_and_a_device_is_not_replaced() {
	echo earlier >real.data
	ln -s real.data perf.data
	trace_scene phases 1
	assert_equal "$(readlink perf.data) $(cat real.data.old)" "real.data earlier"
	ln -s /dev/null sink
	assert_exits 0 sightline trace --board quad -o sink -- "$GUESTS/scenes" phases 1
	[ -c sink ]
}

test_the_status_is_the_programs_own() {
	assert_exits 42 sightline trace --board quad -- "$GUESTS/exit42"
	STATUS=139 trace_scene fault 10
	assert_has err 'killed by signal 11'
	assert_equal "$(counts_of after crash)" "2001 2"
}

has_trace() {
	sightline report --json >report.json 2>/dev/null && [ "$(counts_of churn)" -gt 0 ]
}

is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

test_after_kill_9_the_capture_opens_and_the_program_is_gone() {
	linger linger -m ,64K
	eventually has_trace
	kill -KILL "$recorder"
	assert_exits 137 wait "$recorder"
	has_trace
	assert_json report.json '.source | test("quad")'
	eventually is_gone "$guest"
}

test_a_full_disk_is_an_error_and_what_fitted_can_be_read() {
	SIGHTLINE_STORE_LIMIT=0 assert_refuses 125 'cannot write perf.data: File too large' \
		prlimit --fsize=$((200 * 1024)) sightline trace --board quad -m ,64K -- "$GUESTS/scenes" flood 1000000
	has_trace
	assert_equal "$(counts_of before after)" "2001 0"
}

test_ctrl_c_finishes_the_capture() {
	linger linger
	kill -INT "$recorder"
	assert_exits 130 wait "$recorder"
	sightline report --strict --json >report.json
	assert_equal "$(counts_of churn inside)" "300002 2001"
	assert_equal "$(perf_branches stock inside)" 1000
}

test_ctrl_c_ends_a_program_that_ignores_it() {
	linger stubborn
	kill -INT "$recorder"
	assert_exits 143 wait "$recorder"
	sightline report --strict --json >report.json
	assert_equal "$(counts_of inside)" 2001
}
