# shellcheck shell=bash
# report's totals, and calls, last, annotate and diff. requests.S has the known counts.

test_report_gives_totals_calls_callers_and_callees() {
	traced -- "$GUESTS/requests"
	sightline report --json --total --callers slow_path --callees _start >answer.json
	assert_json answer.json '[.totals[] | [.name, .self, .total, .calls]] ==
		[["_start", 309, 9021, 1], ["serve", 704, 8712, 100], ["slow_path", 8008, 8008, 4]]'
	assert_json answer.json '[.callers[] | [.name, .total, .calls]] == [["serve", 8008, 4]]'
	assert_json answer.json '[.callees[] | [.name, .total, .calls]] == [["serve", 8712, 100]]'
	sightline report --total - <perf.data >out
	assert_has out ' 8,712 .* 704 +100  serve'
}

test_a_total_counts_recursion_once() {
	traced -- "$GUESTS/known_stacks" longjmp
	fold
	sightline report --json --total >answer.json
	assert_json answer.json ".totals[] | select(.name == \"jumping\") |
		.calls == 4000 and .total == $(sum_of <(grep -E ';jumping[; ]' folded))"
}

test_report_by_line_names_the_inlined_frames() {
	traced -- "$GUESTS/inlined"
	sightline report --by line --json >answer.json
	assert_json answer.json '([.lines[].self] | add) == .instructions'
	assert_json answer.json '[.lines[].self] | . == (sort | reverse)'
	assert_json answer.json "[.lines[] | select(.frames[0].function == \"innermost\") | .frames[].line] ==
		[$(line_of inlined.c "innermost's"), $(line_of inlined.c 'of innermost'), $(line_of inlined.c 'of middle')]"
	sightline report --sort srcline --top 0 >out
	assert_has out '[0-9]      inlined.c:[0-9]+ in innermost \[inlined\]$'
}

test_calls_shows_the_tree_with_instructions_and_marks_modelled_time() {
	traced -- "$GUESTS/requests"
	sightline calls >out
	assert_has out 'Time is modelled'
	assert_has out ' 8,712 +704 +100 +[0-9.]+ us +└ serve$'
	sightline calls --depth 2 perf.data >out
	assert_lacks out slow_path
	assert_has out '1 smaller or deeper parts are left out'
}

test_calls_of_a_function_gives_percentiles_and_what_the_slowest_did() {
	traced -- "$GUESTS/requests"
	touch serve
	sightline calls --json serve - <perf.data >answer.json
	assert_json answer.json '.histogram == [{from: 7, to: 7, calls: 96}, {from: 2010, to: 2010, calls: 4}]'
	assert_json answer.json '.percentiles | .p50 == 7 and .p90 == 7 and .p99 == 2010 and .max == 2010'
	sightline calls serve >out
	assert_has out '\+2,002 +2,002 +0 +1 vs 0 +slow_path'
	sightline export --format folded -o folded --time "$(sed -n 's/^The slowest.*--time //p' out)"
	assert_has folded ';slow_path 200[0-2]$'
	sightline calls --by-time serve >out
	assert_has out 'lengths in modelled time'
}

test_a_templates_name_stands_for_its_instances_and_a_missing_scope_is_suggested() {
	printf '%s\n' 'template <class T> T twice(T x) { return x + x; }' \
		'namespace table { int get() { return 0; } }' \
		'int main() { return twice(table::get()) + twice(0L); }' >main.cc
	aarch64-linux-gnu-g++ main.cc -o program
	traced -- ./program
	sightline calls --json twice >all.json
	assert_json all.json '[.histogram[].calls] | add == 2'
	sightline calls --json 'twice<long>' >one.json
	assert_json one.json '[.histogram[].calls] | add == 1'
	assert_refuses 1 'did you mean table::get\?' sightline calls get
}

test_last_ends_on_the_store_through_null_and_its_source_line() {
	STATUS=139 traced -- "$GUESTS/null_source"
	sightline last -n 5 >out
	assert_has out 'stopped at a data fault'
	assert_has out "^  main .* null_source.c:$(line_of null_source.c 'of crash')$"
	assert_has out "^  crash .* null_source.c:$(line_of null_source.c 'of store')$"
	assert_has out "^  store \[inlined\]  null_source.c:$(line_of null_source.c fatal)$"
	sightline last --no-inline >plain
	assert_lacks plain 'inlined|store at'
	assert_equal "$(grep -c '+0x' <(sed '1,/newest last/d' out))" 5
	assert_has <(tail -2 out) '\*place = value; /\* the fatal store'
	assert_has <(tail -1 out) "str +w1, \[x0\] +crash\+0x0  null_source.c:[0-9]+ > store at null_source.c:$(line_of null_source.c fatal)  <- a data fault"
}

test_last_reads_a_snapshot_and_prefers_the_process_that_crashed() {
	STATUS=139 traced --snapshot -- "$GUESTS/null_source"
	assert_has <(sightline last 2>/dev/null | tail -1) 'crash\+0x0 .*<- a data fault'
	local root
	root=$(outside workloads)
	traced --sysroot "$root" -- "$root/bin/dash" -c "$GUESTS/null_source; $GUESTS/requests"
	assert_has <(sightline last) '^null_source \([0-9]+\) stopped at a data fault'
}

test_last_of_a_clean_exit_ends_on_its_system_call() {
	traced -- "$GUESTS/requests"
	sightline last -n 100000 >out
	assert_has out 'The last 9,021 instructions'
	assert_has <(tail -1 out) 'svc +#0 +_start\+0x2c'
}

test_annotate_gives_exact_counts_and_how_often_each_branch_was_taken() {
	traced -- "$GUESTS/requests"
	sightline annotate serve >out
	assert_has out '^serve .*: 704 instructions of its own, .* in 100 calls'
	assert_has out ' 100 +[0-9a-f]+  cbnz .*taken 96 of 100 \(96.0%\)'
	assert_has out ' 4 +[0-9a-f]+  bl .*// slow_path'
	assert_has out " 4 +$(line_of requests.S 'bl slow_path') +bl slow_path"
}

test_annotate_finds_moved_source_and_says_when_it_cannot() {
	mkdir built moved
	sed 's/$/\r/' "$SOURCE/tests/guests/inlined.c" >built/program.c
	aarch64-linux-gnu-gcc -O2 -g built/program.c -o program
	traced -- ./program
	mv built/program.c moved
	assert_exits 0 sightline annotate outer
	assert_has err 'cannot read .*built/program.c; say where it is with --source-dir'
	sightline annotate --source --source-dir moved outer >out
	assert_has out "sink = value; /\* innermost's store \*/$"
}

test_diff_shows_changes_by_function_and_can_hold_the_count() {
	traced -- "$GUESTS/requests"
	mv perf.data before.data
	cp "$GUESTS/requests" renamed
	traced -- ./renamed slower
	sightline diff --json before.data perf.data >answer.json
	assert_json answer.json '.before == 9021 and .after == 21039 and
		[.functions[] | [.name, .before, .after]] == [["slow_path", 8008, 20020], ["serve", 704, 710]]'
	assert_refuses 1 'grew by 133.2%, which is above the limit of 133%' \
		sightline diff --fail-above 133 before.data perf.data
	assert_has out '8,008 +20,020 +\+12,012 +\+150.00%  slow_path'
	assert_exits 0 sightline diff --fail-above 134% before.data perf.data
	assert_exits 0 sightline diff --fail-above 0 perf.data before.data
	assert_exits 0 sightline diff --fail-above 0 perf.data perf.data
	assert_has out 'no function differs'
}

test_diff_does_not_pass_a_capture_with_gaps() {
	traced -- "$GUESTS/known_stacks" tail
	mv perf.data whole.data
	traced --board etb --drain 150us -- "$GUESTS/known_stacks" tail
	assert_refuses 1 'perf.data is incomplete, so --fail-above cannot judge it' \
		sightline diff --fail-above 5 whole.data perf.data
}

test_diff_does_not_pass_a_duty_cycle_or_a_snapshot() {
	local options
	traced -- "$BUILD/examples/tokens"
	mv perf.data whole.data
	for options in "--duty 10" "--snapshot -m ,64K"; do
		# shellcheck disable=SC2086 # Several words.
		traced $options -- "$BUILD/examples/tokens"
		assert_refuses 1 'perf.data holds only .* of the run' \
			sightline diff --fail-above 5 whole.data perf.data
		sightline export --format profile -o stored
		assert_refuses 1 'stored holds only .* of the run' \
			sightline diff --fail-above 5 whole.data stored
	done
	traced --only scan -- "$BUILD/examples/tokens"
	assert_exits 0 sightline diff --fail-above 0 perf.data perf.data
}

test_selections_split_the_stacks_exactly() {
	traced --migrate 5us -- "$GUESTS/known_stacks" threads
	fold
	part() {
		sightline export --trust --format folded -o - "$@"
	}
	merged() {
		awk '{ count = $NF; sub(/ [0-9]+$/, ""); sum[$0] += count } END { for (s in sum) print s, sum[s] }' | sort
	}
	merged <folded >whole
	for cpu in 0 1 2 3; do part --cpu $cpu; done | merged | diff whole -
	for tid in $(jq '.threads[].tid' report.json); do part --tid "$tid"; done | merged | diff whole -
	for pid in $(jq '[.threads[].pid] | unique[]' report.json); do part --pid "$pid"; done | merged | diff whole -
	# On a busy host the loader can wait in a system call through the whole of the middle part.
	{
		part --time ,100us
		part --time 100us,333us 2>err || assert_has err 'nothing in perf.data fits'
		part --time 333us,
	} | merged | diff whole -
}

test_every_answer_takes_a_selection() {
	traced -- "$GUESTS/requests"
	for command in calls 'calls serve' last 'annotate serve' 'report --total' 'diff perf.data perf.data' \
		'export -o out --format '{folded,flamegraph,pprof,perfetto,html}; do
		# shellcheck disable=SC2086
		assert_exits 0 sightline $command --cpu 0-3 --time 0,1s
		# shellcheck disable=SC2086
		assert_refuses 1 'nothing in perf.data fits --pid' sightline $command --tid 1
	done
}

test_samples_give_trees_callers_annotations_and_diffs() {
	sightline record --board quad -e instructions -c 100 -g -- "$GUESTS/requests"
	sightline report --json --callers slow_path >answer.json
	assert_json answer.json '.samples == 90 and [.callers[] | [.name, .total, .total_samples]] ==
		[["serve", 8000, 80]]'
	assert_has <(sightline calls) ' 80 +80 +└ slow_path'
	assert_has <(sightline annotate slow_path) '80 samples of its own'
	assert_has <(sightline diff perf.data perf.data) '9,000 +9,000 '
	assert_refuses 1 'last needs every instruction' sightline last
	assert_refuses 1 'needs every instruction' sightline calls serve
	assert_refuses 1 'no samples of cycles; it has some of instructions' sightline calls -e cycles
}

test_names_paths_and_source_text_stay_text_in_the_terminal_and_json() {
	trace_hostile_program
	{
		sightline calls --min 0
		sightline calls "$HOSTILE"
		sightline annotate "$HOSTILE"
		sightline report --total --by line --top 0 --callers "$HOSTILE"
		sightline last -n 5000
		sightline export --trust --format folded -o -
	} >out
	assert_has out '</script><!--"'\''&;\\\\x1b\[2J\\x0a\\xff'
	assert_has out '</script><img src=x> \\x1b\[2J \\xff'
	assert_lacks out '[[:cntrl:]]'
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	fold
	assert_has folded ';main;</script>[^;]*xff [0-9]+$'
	sightline calls --json --min 0 >answer.json
	assert_json answer.json 'any(.tree[].name; startswith("</script><!--\""))'
}

test_annotate_takes_the_busiest_function_and_gives_json() {
	traced -- "$GUESTS/requests"
	sightline annotate --json >answer.json
	assert_json answer.json '.source == "quad" and [.functions[] | [.name, .self]] == [["slow_path", 8008]]'
	assert_json answer.json '.functions[0].code | map(.self) == [4, 4000, 4000, 4] and .[2].taken == 3996'
	assert_has <(sightline annotate perf.data) '^slow_path '
	assert_exits 139 sightline trace --board quad -- "$GUESTS/null_source"
	sightline annotate --json main >answer.json
	assert_json answer.json ".functions[0] | .self == ([.lines[].self] | add) and
		any(.lines[]; .line == $(line_of null_source.c 'the call of crash') and .self > 0)"
}

test_last_gives_json_for_each_capture() {
	assert_exits 139 sightline trace --board quad -o crash.data -- "$GUESTS/null_source"
	traced -- "$GUESTS/requests"
	sightline last -n 2 --json crash.data perf.data | jq -s . >answer.json
	assert_json answer.json 'map([.capture, .fault]) == [["crash.data", "data fault"], ["perf.data", null]]'
	assert_json answer.json '.[0] | [.stack[-2:][].name] == ["main", "crash"] and [.code[].completed] == [true, false]'
	assert_json answer.json ".[0].code[1].frames[0].line == $(line_of null_source.c 'the fatal store')"
	assert_exits 1 sightline last absent.data crash.data
	assert_has out '^crash.data:$'
}

test_last_shows_a_call_through_a_bad_pointer() {
	assert_exits 139 sightline trace --board quad -- "$GUESTS/null_call"
	assert_has <(sightline last -n 2) "blr .*null_call.c:$(line_of null_call.c 'the fatal call')"
}

test_mistakes_get_one_line() {
	traced -- "$GUESTS/requests"
	assert_refuses 1 'no function called srve ran; did you mean serve' sightline calls srve
	assert_refuses 1 'no function called absent ran' sightline annotate absent
	assert_refuses 1 'no call of _start was seen from its start to its end' sightline calls _start
	assert_refuses 1 'missing.data' sightline calls missing.data
	assert_refuses 2 'name it' sightline calls --by-time
	assert_refuses 2 'are for the tree' sightline calls --depth 2 serve
	assert_refuses 2 'diff needs two captures' sightline diff perf.data
	assert_refuses 2 "'nan' is not a percentage" sightline diff --fail-above nan perf.data perf.data
	assert_refuses 2 'ask for 1 to' sightline last -n 0
}

test_a_function_of_a_rebuilt_program_is_not_just_said_never_to_have_run() {
	cp "$BUILD/examples/phonebook" program
	sightline trace --board quad -- ./program
	cp "$BUILD/examples/tokens" program
	rm -r "$SIGHTLINE_STORE"
	assert_exits 1 sightline annotate insert
	assert_has err 'program is not the file that was recorded'
	assert_exits 1 sightline report --callers insert
	assert_has err 'program is not the file that was recorded'
}
