# shellcheck shell=bash disable=SC2016 # Variables in single quotes are jq's.
# Every output says whether its capture is whole, or partial and why; and advice fits the input.

# assert_reasons 'NAME...' STATUS [CAPTURE...]: the reasons in order, and what --strict makes of them.
assert_reasons() {
	assert_exits "$2" sightline report --json --strict "${@:3}"
	assert_equal "$(jq -r '[.completeness.reasons[].name] | join(" ")' out)" "$1"
	assert_json out "(.complete == ($2 == 0)) and (.completeness.whole == (\"$1\" == \"\"))"
	assert_json out '.complete == ([.completeness.reasons[].loss] | any | not)'
}

statement() {
	sightline report --json "$@" | jq -r .completeness.statement
}

# Makes perf.data one that states no facts, as perf's do and as those of Sightline 0.1 did.
drop_facts() {
	LC_ALL=C sed -i 's/SLFACTS/SLOTHER/g' perf.data
}

test_a_dropped_cpu_is_a_loss_only_if_code_ran_there() {
	trace_scene phases 100 --board mixed
	assert_has err 'CPU 3 is not traced'
	assert_reasons '' 0
	assert_json out '.completeness.share == 1'
	for scope in '' -a; do
		trace_scene phases 100 --board mixed --migrate 10us $scope
		assert_reasons dropped_cpus 3
	done
	assert_exits 0 sightline report
	assert_has out '^Status +partial, with 7[0-9.]+% .*: CPU 3 was dropped'
	assert_lacks out 'Gaps +none'
	assert_refuses 1 'is incomplete, so --fail-above cannot judge it' sightline diff --fail-above 1 perf.data perf.data
	drop_facts
	assert_reasons dropped_cpus 3
}

test_a_cpu_whose_tracer_never_started_is_dropped_too() {
	trace_scene phases 100 --board mixed --migrate 10us --per-thread
	assert_reasons dropped_cpus 3
	assert_has out 'CPU 2-3 was dropped'
	trace_scene phases 100 --board mixed --migrate 10us --duty 50
	assert_reasons 'dropped_cpus duty' 3
	assert_has out 'CPU 1,3 was dropped'
	trace_scene phases 100 --migrate 10us --per-thread
	assert_reasons '' 0
}

test_a_narrow_scope_is_partial_and_no_loss() {
	local scope
	for scope in -i --per-thread; do
		trace_scene phases 10 $scope
		assert_reasons '' 0
		trace_scene family 10 $scope
		assert_reasons threads 0
		trace_scene threads 2 $scope
		assert_reasons threads 0
	done
	sightline export -f lcov -o info 2>err
	assert_has info '^TN:partial_trace'
	assert_has info '^# the capture is partial.*out of scope'
	trace_scene phases 10 -C 1
	assert_reasons '' 0
	trace_scene phases 100 -C 1,2 --migrate 10us
	assert_reasons cpus 0
	assert_has out 'only CPU 1-2 was in scope'
}

test_samples_have_a_scope_too() {
	local output record=(sightline record -q --board quad -e instructions -c 100)
	for output in perf.data run.apc; do
		"${record[@]}" -o $output -- "$GUESTS/scenes" threads 2
		assert_reasons '' 0 $output
		"${record[@]}" -o $output -i -- "$GUESTS/scenes" threads 2
		assert_reasons threads 0 $output
		"${record[@]}" -o $output -C 0 -- "$GUESTS/scenes" threads 2
		assert_reasons cpus 0 $output
	done
}

test_each_choice_of_what_to_trace_is_named_with_or_without_facts() {
	local reason options
	while read -r reason options; do
		# shellcheck disable=SC2086 # Several words.
		trace_scene phases 100 $options
		assert_reasons "$reason" 0
		assert_json out '.completeness.share < 1'
		drop_facts
		assert_reasons "$reason" 0
	done <<-END
		snapshot --snapshot -m ,4K
		windows --only inside
		windows --pause-on inside
		duty --duty 10
		filter --filter inside
		cpus -C0 --migrate 10us
	END
	trace_scene phases 10 --duty 100
	assert_reasons '' 0
	assert_reasons selection 0 --cpu 0
}

test_the_programs_own_options_are_not_the_recorders() {
	sightline trace -q --board quad "$GUESTS/exit0" -p 1 -C 3
	drop_facts
	assert_equal "$(statement)" 'whole, as far as it says'
}

test_the_share_is_of_the_instructions_that_ran() {
	local all
	trace_scene phases 100
	all=$(jq .instructions report.json)
	trace_scene phases 100 --only inside
	assert_json report.json "(.completeness.share * $all | round) == .instructions"
}

test_every_output_has_the_same_statement() {
	local options said command format
	write_program
	aarch64-linux-gnu-gcc -g main.c hot.c -o program
	for options in '' '--filter main,hot'; do
		# shellcheck disable=SC2086 # Several words.
		traced $options -- ./program
		said=$(statement)
		[[ $said == whole && ! $options || $said == 'partial, with '*'filtered (main,hot)' ]]
		for command in report calls 'calls hot' last annotate 'diff perf.data perf.data'; do
			# shellcheck disable=SC2086
			assert_exits 0 sightline $command --strict
			head -n 2 out | grep -qF "$said"
			[ ! "$options" ] || assert_lacks out '(are|,) exact($|\.)'
			# shellcheck disable=SC2086
			assert_exits 0 sightline $command --json
			assert_json out '.completeness | (.after // .).statement == $said' --arg said "$said"
		done
		for format in html flamegraph perfetto pprof; do
			assert_exits 0 sightline export --strict -f $format -o file
			gzip -dcf file >plain
			grep -aqF "$said" plain
		done
		for format in folded llvm-prof gcc-afdo autofdo bolt profile bundle 'perf-brstack -c 100'; do
			# shellcheck disable=SC2086
			assert_exits 0 sightline export --strict -f $format -o "${format%% *}.out"
			assert_equal "$(cat err)" "${options:+sightline: warning: the capture is $said}"
		done
	done
}

test_exports_that_are_captures_keep_the_statement() {
	local format
	trace_scene phases 100 --board mixed --migrate 10us --filter inside
	for format in profile bundle snapshot; do
		assert_exits 3 sightline export --strict -f $format -o $format
		assert_reasons 'dropped_cpus filter' 3 $format
		assert_equal "$(statement $format)" "$(statement)"
	done
	assert_exits 3 sightline export --strict -f perf-brstack -c 10 -o stacks.data
	assert_reasons 'dropped_cpus filter' 3 stacks.data
	rm snapshot/sightline.ini
	assert_reasons dump 0 snapshot
	trace_scene phases 10
	sightline export -f snapshot -o whole
	assert_equal "$(statement whole)" whole
	sightline export -f profile -o part --cpu 0 2>err
	assert_reasons selection 0 part
}

test_a_merge_has_the_reasons_of_all_its_parts_in_any_order() {
	local scene=("$GUESTS/scenes" phases 10)
	sightline trace -q --board quad -o a -- "${scene[@]}"
	sightline trace -q --board quad -o b --only inside -- "${scene[@]}"
	sightline trace -q --board quad -o c --only after --snapshot -- "${scene[@]}"
	sightline export -f profile -o ab a b
	sightline export -f profile -o left ab c
	sightline export -f profile -o right c b a
	cmp left right
	statement ab | grep -q 'windows (--only inside)$'
	assert_reasons 'snapshot windows' 0 left
	assert_lacks out 'only inside'
	assert_json out "(.completeness.share * 3 * $(sightline report --json a | jq .instructions) | round) == .instructions"
}

test_stored_files_keep_their_reasons() {
	local file stored=$SOURCE/tests/stored
	for file in profile-1-filtered.profile profile-2-filtered.profile snapshot-1-filtered; do
		assert_reasons filter 0 --sysroot "$stored/snapshot-1" "$stored/$file"
	done
}

test_perfs_captures_are_partial_as_far_as_they_say() {
	local file found=0
	need_shared
	while read -r file; do
		sightline report --json "$file" >report.json 2>err || true
		[ -s report.json ] || continue
		assert_json report.json '[.completeness.reasons[].name] as $names | (.command // "") as $line |
			($names | index("late_start") != null) == ($line | test(" (-p|--delay)[ =]")) and
			($names | index("filter") != null) == ($line | test("-filter ")) and
			($names | index("dropped_cpus") == null)'
		found=$((found + $(jq '.completeness.reasons | length' report.json)))
	done < <(find "$SHARED"/captures/{perf,perf-cs-etm} -type f)
	((found > 20))
}

test_the_page_marks_what_is_modelled_and_what_is_partial() {
	sightline record -q --board quad -e cycles -e instructions -c 100 -- "$GUESTS/scenes" phases 10
	sightline export -f html -o page --event cycles
	assert_has page '"Total",[0-9]+,"count","cycles \(modelled for neoverse-n1\)"'
	sightline export -f html -o page --event instructions
	assert_has page '"Total",[0-9]+,"count","instructions"'
	trace_scene phases 100 --snapshot -m ,4K
	sightline export -f html -o page
	assert_has page '^\["verdict","partial"'
	assert_lacks page '"count","exact"'
}

# Two files, of which hot.c does nearly all the work.
write_program() {
	echo 'volatile int v; int hot(int n) { int s = 0; while (n--) s += v; return s; }
		static inline int twice(int n) { return v * n; } int warm(int n) { return twice(n); }' >hot.c
	echo 'int hot(int); int main(void) { return hot(10000); }' >main.c
}

# assert_lack_is_refused PATTERN: of ./program.
assert_lack_is_refused() {
	local format
	for format in llvm-prof 'gcc-afdo --gcc 12'; do
		# shellcheck disable=SC2086 # Several words.
		assert_refuses 1 "would lack hot, which ran [0-9.]+% .*$1" sightline export -f $format -o profile
		[ ! -e profile ]
	done
	assert_refuses 1 'would lack hot' sightline export -f llvm-prof -o folder/
	assert_refuses 0 "warning: the profile lacks hot.*$1" sightline export -f llvm-prof -o allowed --allow-missing
	assert_has allowed '^main:'
}

test_a_profile_that_lacks_a_hot_function_fails_with_the_flag_that_it_needs() {
	local link
	write_program
	aarch64-linux-gnu-gcc -O1 main.c hot.c -o program
	traced -- ./program
	assert_refuses 1 'would lack hot, .*build it with -g' sightline export -f llvm-prof -o profile
	assert_refuses 1 'would lack hot, .*build it with -g' sightline export -f gcc-afdo -o profile
	aarch64-linux-gnu-gcc -O1 -g -c main.c
	for link in -pie -static; do
		aarch64-linux-gnu-gcc -O1 $link main.o hot.c -o program
		traced -- ./program
		assert_lack_is_refused 'build hot.c with -g'
	done
	clang --target=aarch64-linux-gnu -O1 -gline-tables-only main.o hot.c -o program
	traced -- ./program
	assert_lack_is_refused 'build hot.c with -g, or add -fdebug-info-for-profiling'
	clang --target=aarch64-linux-gnu -O1 -gline-tables-only -fdebug-info-for-profiling main.o hot.c -o program
	traced -- ./program
	sightline export -f llvm-prof -o profile
	assert_has profile '^hot:'
}

test_a_profile_that_lacks_a_hot_function_fails_with_the_file_that_it_needs() {
	write_program
	aarch64-linux-gnu-gcc -O1 -g -gsplit-dwarf -c main.c hot.c
	aarch64-linux-gnu-gcc main.o hot.o -o program
	rm hot.dwo
	traced -- ./program
	assert_lack_is_refused 'hot.dwo is missing'
}

test_a_profile_fails_if_the_file_that_dwz_made_is_gone() {
	command -v dwz >/dev/null || skip "it needs dwz"
	write_program
	sed -i 's/hot(/hot_with_a_long_name(/g' main.c hot.c
	aarch64-linux-gnu-gcc -O1 -g main.c hot.c -o program
	cp program twin
	dwz -m shared.debug program twin
	rm shared.debug
	traced -- ./program
	assert_refuses 1 'shared.debug' sightline export -f llvm-prof -o profile
}

test_a_hot_function_in_assembly_or_a_ready_built_library_is_only_a_warning() {
	echo '#include <stdlib.h>
		int main(void) { for (int i = 0; i < 1000; i++) free(malloc(i)); }' >main.c
	aarch64-linux-gnu-gcc -g -static main.c -o program
	traced -- ./program
	assert_refuses 0 'warning: the profile lacks .*(malloc|free)' sightline export -f llvm-prof -o profile
	assert_has profile '^main:'
	trace_scene phases 10
	assert_refuses 0 'warning: the profile lacks after' sightline export -f llvm-prof -o profile
}

test_image_gives_a_snapshot_folder_the_code_that_it_lacks() {
	traced -- "$GUESTS/known_counts"
	sightline export -f snapshot -o folder
	sed -i '/^\[dump/,$d' folder/core_*.ini
	assert_refuses 1 'name the code with --image' sightline report folder
	sightline report --json --strict --image "$GUESTS/known_counts" folder >again.json
	assert_equal "$(jq -c .functions again.json)" "$(jq -c .functions report.json)"
	sed -i '/^\[core_trace_sources/,$d' folder/trace.ini
	sightline report --json --strict --image "$GUESTS/known_counts" folder >again.json
	assert_equal "$(jq -c .functions again.json)" "$(jq -c .functions report.json)"
}

test_a_capture_with_mappings_is_not_told_to_use_image() {
	printf '%s\n' tracer 'trace sync el:0 go:0x1000 EE' | forge
	assert_refuses 1 'record the mappings too' sightline report
	assert_lacks err '--image'
	assert_refuses 2 'so --image has no use.*--sysroot' sightline report --image "$GUESTS/loops"
}

test_binary_finds_the_kernel_by_any_of_its_names() {
	local name kernel=0xffff800012340000
	mkdir -p folder/kcore_dir root
	printf '%s\n' '.globl _text' '_text: nop' 'b _text' >kernel.s
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=$kernel,-e,0,--build-id=none kernel.s -o root/vmlinux
	cp root/vmlinux folder/kcore_dir/kcore
	printf '%s\n' tracer "mmap [kernel.kallsyms]_text kernel at=$kernel offset=$kernel size=0x100" \
		"trace sync el:1 go:$kernel EEE" | "$TOOLS/forge-capture" >folder/data
	for name in vmlinux '[kernel.kallsyms]' root/vmlinux; do
		assert_refuses 1 '100.0% of the instructions ran in \[kernel.kallsyms\].*vmlinux.*--sysroot' \
			sightline export -f bolt -o profile --binary "$name" folder
		sightline export -f bolt -o profile --binary "$name" --sysroot root folder
		assert_has profile '^B ffff800012340004 ffff800012340000 '
	done
	assert_refuses 1 'ran in \[kernel.kallsyms\]' sightline export -f bolt -o profile folder
}

test_binary_does_not_deny_that_a_dump_of_memory_is_the_kernel() {
	need_shared
	assert_refuses 1 'ran in kernel_dump.bin.*--image' \
		sightline export -f bolt -o profile --binary vmlinux "$SHARED/captures/snapshot/juno_r1_1"
}

test_binary_may_be_a_copy_of_the_build_that_ran() {
	write_program
	mkdir copy other
	aarch64-linux-gnu-gcc -g main.c hot.c -o program
	aarch64-linux-gnu-gcc -g -O2 main.c hot.c -o other/program
	cp program copy/renamed
	traced -- ./program
	sightline export -f llvm-prof -o profile --binary copy/renamed
	assert_has profile '^hot:'
	assert_refuses 1 'what ran is another build than other/program' sightline export -f llvm-prof -o profile --binary other/program
}

test_a_limit_is_not_judged_between_a_part_and_a_whole() {
	local options
	sightline trace -q --board quad -o whole.data -- "$GUESTS/scenes" phases 100
	for options in '--only inside' '--filter inside' '-C 1 --migrate 1us'; do
		# shellcheck disable=SC2086
		sightline trace -q --board quad $options -o part.data -- "$GUESTS/scenes" phases 100
		assert_refuses 1 'cover different parts' sightline diff --fail-above 1 whole.data part.data
		sightline diff --fail-above 1 part.data part.data >out
	done
}

slow_test_a_go_program_gets_a_compilers_profile() {
	cat >sum.go <<-END
		package main
		var total int
		//go:noinline
		func sum(n int) { for i := 0; i < n; i++ { total += i } }
		func main() { sum(1000000) }
	END
	GOARCH=arm64 GOCACHE=$SIGHTLINE_CACHE/go GOFLAGS='' go build -o sum sum.go
	sightline trace -q --board quad -- ./sum
	sightline export --format llvm-prof -o sum.prof
	assert_has sum.prof '^main.sum:[0-9]{7}'
}
