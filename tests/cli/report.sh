# shellcheck shell=bash
# What report and dump print.

small_trace() {
	printf '%s\n' tracer "$(map_loop three)" 'comm loops' 'trace sync tid:1 go:0x1000 EEEEE go:0x100c E'
}

test_a_capture_can_be_named_as_in_perf() {
	small_trace | forge
	mv perf.data other.data
	for command in report dump calls; do
		assert_equal "$(sightline $command -i other.data)" "$(sightline $command other.data)"
		assert_refuses 2 'only capture' sightline $command -i other.data other.data
	done
}

test_the_report_is_headed_by_its_source_and_loss_account() {
	small_trace | forge
	assert_exits 0 sightline report --strict
	assert_equal "$(cat err out)" "$(
		cat <<-'END'
			Capture  perf.data
			Status   whole, as far as it says
			Source   forge, aarch64
			Trace    64 B captured, 56 B decoded, 0 B skipped; 1 ETMv4 stream
			Ran      20 instructions, 6 taken branches, 0 exceptions
			Gaps     none

			  Share              Instructions  Function  Image
			 75.00% ████████████           15  three     loops
			 25.00% ████                    5  five      loops

			  Share              Instructions  Image
			100.00% ████████████           20  loops
		END
	)"
}

test_rows_and_tables_can_be_chosen() {
	small_trace | forge
	sightline report --top 1 --by function,cpu >out
	assert_has out '25.00% +5  1 more'
	assert_has out '100.00% .* 20  0$'
	assert_lacks out 'five|Instructions  Image'
	assert_refuses 2 "cannot group by 'colour'" sightline report --by colour
}

test_several_captures_add_up_in_any_order() {
	small_trace | "$TOOLS/forge-capture" >a
	printf '%s\n' tracer "$(map_loop five)" 'trace sync tid:1 go:0x1000 EEE' 'sample 0x1000' | "$TOOLS/forge-capture" >b
	sightline report --json a b a >report.json
	assert_counts 'five=25 three=30'
	sightline report --json b a a | cmp - report.json
}

test_samples_have_self_and_total_by_event_function_image_thread_and_cpu() {
	forged <<-END
		event cycles
		event faults
		$(map_loop three)
		mmap /absent/library.so at=0x8000
		sample 0x1000 0x1010 0x1004 period=10 cpu=0
		sample 0x100c 0x100c period=30 cpu=1
		sample 0x8000 0x1010 period=60 tid=2
		sample 0x1000 event=1
	END
	shares() {
		jq -r ".events[0].$1 | map(\"\\(.$2):\\(.self)/\\(.total)\") | join(\" \")" report.json
	}
	# A return address at the start of five belongs to three, and recursion counts once.
	assert_equal "$(shares functions name)" '[unknown]:60/60 five:30/100 three:10/40'
	assert_equal "$(shares images name)" 'library.so:60/60 loops:40/100'
	assert_equal "$(shares threads tid)" '2:60/60 1:40/40'
	assert_equal "$(shares cpus cpu)" '1:90/90 0:10/10'
	assert_json report.json '.samples == 4 and (.functions[0] | del(.events)) == {name: "three", image: "loops", instructions: 0, samples: 2}'
	sightline report >out
	assert_has out '^Event +cycles: 3 samples, standing for 100'
	assert_has out ' 30.00% .* 100.00% +1  five'
	assert_has out 'library.so +.not found'
}

test_a_host_profile_agrees_with_perf() {
	perf record -q -e cpu-clock:u -g --user-callchains -o perf.data true || skip "perf cannot record stacks here"
	printf 'sample 0x1 %#x\n' {1..50000} >script
	perf record -q -e cpu-clock:u -g --user-callchains -o perf.data -- "$TOOLS/forge-capture" <script >forged
	sightline report --json | jq -r '.functions[] | select(.image == "forge-capture" and .samples > 0) | "\(.samples) \(.name)"' | sort >ours
	perf script -G -F ip,sym,dso | awk '/forge-capture/ { n[$2]++ } END { for (name in n) print n[name], name }' | sort >theirs
	assert_has ours sl_buffer_add
	# perf 6.1 does not name every stub.
	assert_equal "$(grep -v -e @plt -e unknown -e '\.plt' ours)" "$(grep -v -e @plt -e unknown -e ' _init' theirs)"
}

test_names_from_a_capture_stay_text() {
	printf '%s\n' $'comm \e[31m\xff"' $'mmap /x/\e]0;a\a at=0x1000' 'sample 0x1000' | forged
	assert_json report.json '.threads[0].name | test("31m.*\"")'
	sightline report --by thread,image >out
	sightline dump >>out
	assert_lacks out $'[\e\a]'
	assert_has out '\\x1b\[31m\\xff"'
}

test_a_long_name_loses_only_its_template_arguments() {
	printf '%s\n' 'mmap //anon at=0x1000 pid=4194399' 'sample 0x1000' | forge
	echo '1000 4 std::map<std::basic_string<char>, std::vector<unsigned long> >::find<int>' >perf-4194399.map
	sightline report --sysroot . >out
	assert_has out ' std::map<…>::find<…> '
}

test_colour_appears_only_on_a_terminal() {
	small_trace | forge
	TERM=xterm script -qec 'sightline report' /dev/null >out
	assert_has out $'\e\\[1mGaps'
	NO_COLOR=1 TERM=xterm script -qec 'sightline report' /dev/null >out
	assert_lacks out $'\e'
}

test_dump_lists_records_packets_and_ranges() {
	small_trace | forge
	sightline dump --records >out
	assert_has out 'COMM pid=1 tid=1 name=loops \[1/1 cpu=0 time=2\]'
	assert_has out 'AUX offset=0 size=64 flags=0'
	sightline dump --packets >out
	assert_has out '^10 +0  000000000000000000000080 '
	sightline dump --ranges >out
	assert_equal "$(grep -v '^#' out | uniq -c | xargs)" '5 10 1000 100c 3 1 10 100c 1020 5'
	assert_has out '^# 10 context: EL0 id=0x1 thread=1/1 loops'
	assert_refuses 2 'only one of' sightline dump --ranges --packets
	assert_refuses 2 'has no buffers' sightline dump --buffer ETB_0
	assert_refuses 1 'cannot write the output' bash -c 'sightline dump --ranges >/dev/full'
}
