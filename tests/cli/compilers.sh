# shellcheck shell=bash
# Profiles for compilers, and coverage, judged by the tools that read them.

TOKENS=$SOURCE/examples/guests/tokens.c
cross_clang=(clang --target=aarch64-linux-gnu -O2 -gdwarf-4 -fdebug-info-for-profiling)

# export_as FORMAT OUT [OPTION...]
export_as() {
	assert_exits 0 sightline export --format "$1" -o "$2" "${@:3}"
}

test_autofdo_holds_the_known_ranges_and_branches() {
	local start
	traced -- "$GUESTS/branches"
	export_as autofdo profile
	start=$((0x$(symbol_address "$GUESTS/branches" _start) - 0x400000))
	assert_has profile "^$(printf '%x-%x' $((start + 12)) $((start + 16))):1000$"
	assert_has profile "^$(printf '%x->%x' $((start + 16)) $((start + 4))):999$"
	assert_equal "$(sed -n "$(($(head -n 1 profile) + 2))p" profile)" 0
	assert_equal "$(awk -F : '/->/ { sum += $2 } END { print sum }' profile)" 5999
	assert_has profile '^// build_id: 0x[0-9a-f]{40}$'
}

test_addresses_are_right_for_any_kind_of_binary_linker_and_page_size() {
	local flags entry
	for flags in -no-pie "-no-pie -Wl,-z,now" -pie "-pie -fuse-ld=lld" "-no-pie -fuse-ld=lld -Wl,-z,max-page-size=4096" \
		"-static-pie -Wl,-z,separate-code,-z,max-page-size=16384"; do
		# shellcheck disable=SC2086 # Several words.
		"${cross_clang[@]}" -O0 $flags -o program "$SOURCE/tests/guests/covered.c"
		traced -- ./program
		export_as bolt profile
		entry=$(symbol_address program classify)
		assert_has profile "^B [0-9a-f]+ $entry 10 0$"
		export_as llvm-prof profile
		assert_has profile '^classify:[0-9]+:10$'
	done
	traced -- "$GUESTS/loads_libraries" "$GUESTS/library_one" in_first
	export_as bolt profile --binary library_one
	entry=$(symbol_address "$GUESTS/library_one" in_first)
	assert_has profile "^B [0-9a-f]+ $entry 1998 0$"
}

test_llvm_prof_has_lines_inline_stacks_call_targets_and_head_counts() {
	"${cross_clang[@]}" -o program "$TOKENS"
	traced -- ./program
	export_as llvm-prof profile
	llvm-profdata merge --sample --text profile -o read-back
	assert_has read-back '^on_digit:[0-9]+:1875000$'
	assert_has read-back '^ [0-9]+: 2000000 on_digit:1875000 on_blank:125000$'
	assert_has read-back '^ [0-9]+: write_text:[1-9]'
	assert_has read-back '^ [0-9]+\.[0-9]+: '
	assert_has read-back ' printf:1$'
	assert_has read-back ' 10 scan:10$'
	assert_lacks read-back '^on_other'
}

test_llvm_prof_does_not_take_gccs_discriminators_for_unrolling() {
	printf '%s\n' 'volatile int v;' 'int main(void)' '{' \
		"for (int i = 0; i < 30; i++) { $(printf 'if (!v) v = 0; %.0s' {1..12}) }" '}' >program.c
	aarch64-linux-gnu-gcc -g -o program program.c
	traced -- ./program
	export_as llvm-prof profile
	assert_equal "$(awk '/^ / && $2 > most { most = $2 } END { print most }' profile)" 31
}

# The counts that a text profile gives the lines of functions, as "FUNCTION LINE COUNT". Left out are
# inlined functions' names, which create_llvm_prof 0.19 garbles, and its entries for line 0.
line_counts() {
	LC_ALL=C awk '/^[a-z_]+:[0-9]+:[0-9]+$/ { split($1, head, ":"); stack[0] = head[1]; print head[1], "entries", head[3]; next }
		!/^ +[0-9.]+: / { next }
		{ depth = match($0, /[^ ]/) - 1 }
		$2 !~ /^[0-9]+$/ { stack[depth] = stack[depth - 1] "/" $1; next }
		$2 && $1 + 0 < 60000 { print stack[depth - 1], $1, $2 }' "$1" | sort
}

test_llvm_prof_agrees_with_what_create_llvm_prof_makes_of_autofdo() {
	local linker
	for linker in bfd lld; do
		"${cross_clang[@]}" -no-pie -fuse-ld=$linker -o program "$TOKENS"
		traced -- ./program
		export_as llvm-prof ours
		export_as autofdo ranges
		create_llvm_prof --profiler=text --profile=ranges --binary=program --format=text \
			--sample_threshold_frac=0 --out=theirs 2>log
		diff <(line_counts ours) <(line_counts theirs)
		[ "$(line_counts ours | wc -l)" -gt 15 ]
	done
}

# rebuilt_with COMPILER
rebuilt_with() {
	assert_exits 0 "$SOURCE/examples/rebuild-with-profile" "$1"
	assert_equal "$(sort -u out | wc -l)" 1
	assert_lacks err 'warning|error'
	# shellcheck disable=SC2016 # For jq.
	assert_json after.json '.events[0].count < $before[0].events[0].count' --slurpfile before before.json
}

test_gcc_makes_a_program_that_runs_fewer_instructions() {
	rebuilt_with gcc
}

test_clang_makes_a_program_that_runs_fewer_instructions() {
	rebuilt_with clang
}

slow_test_gcc_11_reads_the_layout_that_is_made_for_it() {
	aarch64-linux-gnu-gcc-11 -O2 -g -o program "$TOKENS"
	traced -- ./program
	export_as gcc-afdo profile --gcc 11
	aarch64-linux-gnu-gcc-11 -O2 -g -fauto-profile=profile -S -o with.s "$TOKENS"
	assert_has with.s '\.text\.hot'
}

slow_test_bolt_makes_a_program_that_takes_fewer_branches() {
	local before
	aarch64-linux-gnu-gcc -O0 -Wl,-q -o program "$TOKENS"
	traced -- ./program
	mv out expected
	before=$(jq .taken_branches report.json)
	export_as bolt profile
	llvm-bolt-19 program -pa -p profile -o bolted -reorder-blocks=ext-tsp >log 2>&1
	assert_has log 'traces mismatching disassembled function contents: [0-9]+ \(0\.0%\)'
	traced -- ./bolted
	cmp out expected
	assert_json report.json ".taken_branches < $before * 0.98"
}

test_lines_and_branches_covered_agree_with_gcov() {
	aarch64-linux-gnu-gcc -O0 --coverage -o instrumented "$SOURCE/tests/guests/covered.c"
	traced -- ./instrumented
	aarch64-linux-gnu-gcov --json-format --branch-probabilities --stdout instrumented-covered.gcda >gcov.json
	traced -- "$GUESTS/covered"
	export_as lcov coverage.info

	jq -r '.files[0].lines[] | "DA:\(.line_number),\(.count)"' gcov.json | sort >theirs
	# gcov has the line of a function's name, and we have those of its braces.
	grep -n '^[a-z].*)$' "$SOURCE/tests/guests/covered.c" | sed 's/:.*/,/; s/^/DA:/' >headings
	diff <(grep -vFf headings theirs) <(grep -Fxf theirs coverage.info | sort)
	diff <(jq -r '.files[0].lines[] | .line_number as $line | .branches[] | "\($line) \(.count)"' gcov.json | sort) \
		<(awk -F '[:,]' '/^BRDA/ { print $2, $5 + 0 }' coverage.info | sort)
	diff <(jq -r '.files[0].functions[] | "FNDA:\(.execution_count),\(.name)"' gcov.json | sort) \
		<(grep ^FNDA coverage.info | sort)
	assert_has coverage.info '^FNDA:0,never_called$'
	assert_lacks coverage.info 'not seen'
}

test_genhtml_takes_the_coverage_of_an_optimised_program() {
	traced -- "$BUILD/examples/tokens"
	export_as lcov coverage.info
	assert_has coverage.info '^FNDA:0,on_other$'
	genhtml --branch-coverage -o pages coverage.info >log 2>&1
	assert_has log 'functions\.*: 80.0% \(4 of 5'
}

test_coverage_says_that_not_seen_is_not_not_run_where_trace_is_missing() {
	local options
	for options in "--board etb --drain switch" "--only scan" "--filter scan" --filter=scan "--snapshot -m ,64K"; do
		# shellcheck disable=SC2086 # Several words.
		traced $options -- "$BUILD/examples/tokens"
		export_as lcov coverage.info
		assert_has err 'not seen, which is not the same as not run'
		assert_has coverage.info '^# .*not seen'
	done
	genhtml -q -o pages coverage.info
	traced --filter scan -- "$BUILD/examples/tokens"
	export_as profile counts
	export_as lcov coverage.info counts
	assert_has coverage.info '^TN:partial_trace$'
	traced -- "$GUESTS/covered" --filter
	export_as lcov coverage.info
	assert_has coverage.info '^TN:$'
}

test_a_folder_gets_one_file_for_each_binary() {
	traced -- "$BUILD/examples/tokens"
	export_as autofdo all/
	assert_equal "$(echo all/*)" "all/ld-linux-aarch64.so.1.txt all/libc.so.6.txt all/tokens.txt"
	export_as lcov some/
	assert_equal "$(echo some/*)" some/tokens.info
	assert_has err '2 of 3 binaries are left out'
}

test_what_is_missing_is_named_and_no_file_is_left() {
	local export=(sightline export --format llvm-prof -o result)
	cp "$GUESTS/covered" program
	traced -- ./program
	assert_refuses 1 'no code ran in other; give --binary one of: .*program' "${export[@]}" --binary other
	assert_refuses 1 'libc.*debug.*-g' "${export[@]}" --binary libc
	aarch64-linux-gnu-strip program
	assert_refuses 1 'debug.*-g' "${export[@]}"
	assert_refuses 1 'debug.*-g' "${export[@]}" -o results/
	cp "$GUESTS/parrot" program
	assert_refuses 1 'build ID.*--sysroot' "${export[@]}"
	rm program
	assert_refuses 1 'program.*--sysroot' "${export[@]}" --binary program
	traced -- "$GUESTS/twin_one" "$GUESTS/long_block"
	assert_refuses 1 'several programs ran; give --binary' "${export[@]}"
	sightline record --board quad -c 100 -- "$GUESTS/covered" 2>err
	assert_refuses 1 "exact counts; record with 'sightline trace'" "${export[@]}"
	assert_equal "$(echo result*)" 'result*'
}

test_the_lines_of_a_function_that_the_linker_discarded_are_not_mixed_with_real_ones() {
	local compiler
	{
		echo 'volatile int v; void discarded(int x) {'
		seq -f 'if (x) v += %g;' 500
		printf '%s\n' '}' 'int main(void) {' 'for (int i = 0; i < 10; i++)' 'v++;' '}'
	} >program.c
	for compiler in aarch64-linux-gnu-gcc "aarch64-linux-gnu-gcc -gdwarf-3 -gz" \
		"aarch64-linux-gnu-gcc -gdwarf64" "${cross_clang[*]} -fuse-ld=lld"; do
		$compiler -g -O0 -pie -ffunction-sections -Wl,--gc-sections,-z,max-page-size=4096 -o program program.c
		traced -- ./program
		export_as lcov coverage.info
		assert_equal "$(awk -F '[:,]' '/^DA/ { print $2 }' coverage.info | xargs)" "503 504 505 506"
		assert_has coverage.info '^DA:505,10$'
		export_as llvm-prof profile
		assert_lacks profile '^ [0-9]{2}'
	done
}

test_a_missing_part_of_split_debug_information_is_named() {
	local version
	for version in 4 5; do
		aarch64-linux-gnu-gcc -gdwarf-$version -gsplit-dwarf -o program "$SOURCE/tests/guests/covered.c"
		traced -- ./program
		export_as lcov coverage.info
		assert_has coverage.info '^FNDA:0,never_called$'
		export_as bundle capture.tar
		assert_has err 'cannot hold the .dwo files of program'
		mkdir moved
		mv program ./*.dwo moved
		export_as lcov coverage.info --sysroot moved
		assert_has coverage.info '^FNDA:0,never_called$'
		mv moved/program .
		rm -r moved
		assert_refuses 1 'covered.dwo is missing' sightline export --format lcov -o result
	done
}
