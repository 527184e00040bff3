# shellcheck shell=bash
# The public library, through the examples that are built on it.

test_the_range_example_prints_what_dump_does_with_names() {
	traced -- "$GUESTS/branches"
	assert_exits 0 "$BUILD/examples/print-ranges" perf.data
	cmp <(cut -d ' ' -f 2-4 out) <(sightline dump --ranges | grep -v '^#' | cut -d ' ' -f 2-4)
	assert_equal "$(awk '$1 == 0 && $5 == "choose" { sum += $4 } END { print sum }' out)" 6000
	assert_has err '^12504 instructions$'
	assert_refuses 1 'absent' "$BUILD/examples/print-ranges" absent
}

test_the_bitmap_example_finds_new_edges_only_in_a_new_path() {
	local run=0
	for arguments in "phases 1" "phases 1" "syscalls 5"; do
		# shellcheck disable=SC2086 # Two words.
		assert_exits 0 sightline trace --board quad --filter "filter before, filter inside, filter ${arguments% *}" -- "$GUESTS/scenes" $arguments
		assert_exits 0 sightline export --format snapshot -o "snapshot$run"
		run=$((run + 1))
	done
	assert_exits 0 "$BUILD/examples/edge-bitmap" "$GUESTS/scenes" 0x400000 snapshot{0,1,2}/sink_0.bin
	assert_has out '^snapshot0.*: ([1-9][0-9]*) edges, \1 new$'
	assert_has out '^snapshot1.*: [1-9][0-9]* edges, 0 new$'
	assert_has out '^snapshot2.*, [1-9][0-9]* new$'
}

# Each function is a loop and a return, which make two edges. What runs between them is not traced.
test_the_bitmap_example_joins_no_edge_across_a_break() {
	assert_exits 0 sightline trace --board quad --filter "filter before, filter after" -- "$GUESTS/scenes" phases 2
	assert_exits 0 sightline export --format snapshot -o snapshot
	assert_exits 0 "$BUILD/examples/edge-bitmap" "$GUESTS/scenes" 0x400000 snapshot/sink_0.bin
	assert_has out ': 4 edges'
}

test_the_counting_example_counts_only_its_region() {
	need_perf_events
	assert_exits 0 "$BUILD/examples/count-region" page-faults,task-clock
	assert_has out '^page-faults: 10[0-9][0-9]$'
	assert_has out '^task-clock: [1-9]'
	assert_refuses 1 'page-faults' "$BUILD/examples/count-region" page-fault
}

test_the_tracing_example_traces_between_its_triggers() {
	assert_exits 0 "$BUILD/examples/trace-between" begin end "$GUESTS/scenes" phases 3
	sightline report --json >report.json
	assert_equal "$(instructions_in before) $(instructions_in inside) $(instructions_in after)" "0 12003 0"
	assert_refuses 125 'no_such_function' "$BUILD/examples/trace-between" no_such_function end "$GUESTS/scenes"
}

test_the_code_in_the_manual_compiles() {
	# shellcheck disable=SC2016 # Backquotes of the page.
	sed -n '/^```c$/,/^```$/{//!p}' "$SOURCE/docs/library.md" >manual.c
	assert_has manual.c sl_decoder_run
	gcc -fsyntax-only -std=c99 -Wall -Werror -I "$SOURCE/include" manual.c
}

test_cxx_calls_the_functions_by_their_c_names() {
	printf '%s\n' '#include <sightline/sightline.h>' \
		'void use() { sl_meter_free(0); sl_reader_close(0); sl_decoder_free(0);' \
		'sl_trace_program(0, 0, 0, 0); sl_version_number(); }' >user.cc
	aarch64-linux-gnu-g++ -c -I "$SOURCE/include" user.cc
	aarch64-linux-gnu-nm -u user.o >wanted
	assert_equal "$(grep -c ' sl_[a-z_]*$' wanted)" 5
}

test_each_public_header_compiles_alone_as_c_and_as_cxx() {
	local header strict=(-fsyntax-only -Wall -Wextra -pedantic -Werror -I "$SOURCE/include")
	for header in "$SOURCE"/include/sightline/*.h; do
		gcc "${strict[@]}" -std=c99 -x c "$header"
		aarch64-linux-gnu-g++ "${strict[@]}" -std=c++11 -x c++ "$header"
	done
}

test_the_library_exports_its_public_functions_and_nothing_else() {
	diff <(cat "$SOURCE"/include/sightline/*.h | tr '\n' ' ' | grep -oP 'SL_API [^(;#]*?\Ksl_\w+(?=\()' | sort) \
		<(nm -D --defined-only "$BUILD/libsightline.so" | awk '$2 != "A" { print $3 }' |
			sed 's/@@SIGHTLINE_[0-9.]*$//' | sort)
	readelf -d "$BUILD/libsightline.so" | grep -q 'soname: \[libsightline.so.0\]'
}

slow_test_the_library_never_exits_prints_or_changes_the_whole_process() {
	nm -D --undefined-only "$BUILD/libsightline.so" >imports
	assert_has imports ' malloc@'
	assert_lacks imports ' (exit|abort|printf|puts|perror|stdout|stderr|__assert_fail)@'
	assert_lacks imports ' (signal|wait|setlocale|setenv|putenv|chdir|umask|alarm|srand|strtok)@'
}
