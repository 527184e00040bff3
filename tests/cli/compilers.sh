# shellcheck shell=bash
# Profiles for compilers, and coverage, judged by the tools that read them.

TOKENS=$SOURCE/examples/guests/tokens.c
LOPSIDED=$SOURCE/tests/guests/lopsided.c
TEMPLATES=$SOURCE/tests/guests/templates.cc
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

# What `readelf -S` says of a section: section_field FILE NAME address|offset
section_field() {
	aarch64-linux-gnu-readelf -SW "$1" | sed 's/^.*] //' |
		awk -v name="$2" -v field="$3" '$1 == name { print "0x" (field == "offset" ? $4 : $3) }'
}

test_autofdo_has_file_offsets_unless_it_is_for_version_0_19() {
	local address offset
	"${cross_clang[@]}" -O0 -pie -fuse-ld=lld -o program "$SOURCE/tests/guests/covered.c"
	traced -- ./program
	address=$((0x$(symbol_address program classify)))
	offset=$((address - $(section_field program .text address) + $(section_field program .text offset)))
	[ "$offset" != "$address" ]
	export_as autofdo profile
	assert_has profile "^[0-9a-f]+->$(printf %x $offset):10$"
	export_as autofdo profile --autofdo 0.20.1
	assert_has profile "^[0-9a-f]+->$(printf %x $offset):10$"
	export_as autofdo profile --autofdo 0.19
	assert_has profile "^[0-9a-f]+->$(printf %x $address):10$"
	assert_refuses 2 "'old' is not a version" sightline export -f autofdo -o profile --autofdo old
}

test_a_modules_addresses_count_from_its_text() {
	local kernel=0xffff800010000000 base=0xffff800010000100 text
	mkdir -p folder/kcore_dir root
	printf '%s\n' '.type probe, %function' 'probe: nop' 'b.ne probe' 'br x0' '.size probe, 12' >module.s
	aarch64-linux-gnu-gcc -c module.s -o root/driver.ko
	printf '%s\n' 'b .' '.org 0x100' >kernel.s
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=$kernel,-e,0,--build-id=none kernel.s module.s -o folder/kcore_dir/kcore
	printf '%s\n' tracer "mmap [kernel.kallsyms]_text kernel at=$kernel size=0x100" \
		"mmap /driver.ko kernel at=$base" "trace sync el:1 go:$base EEENE go:$kernel E" | "$TOOLS/forge-capture" >folder/data
	text=$(section_field root/driver.ko .text offset)
	export_as autofdo profile --binary driver.ko --sysroot root folder
	assert_has profile "^$(printf %x-%x $((text)) $((text + 4))):4$"
	assert_has profile "^$(printf '%x->%x' $((text + 4)) $((text))):3$"
	assert_has profile "^$(printf %x $((text + 8)))->0:1$"
	export_as autofdo profile --binary driver.ko --sysroot root folder --autofdo 0.19
	assert_has profile '^0-4:4$'
	# Here 0 is the first function, which the branch out of the module does not call.
	assert_equal "$(grep -- '->0:' profile)" '4->0:3'
	export_as bolt profile --binary driver.ko --sysroot root folder
	assert_has profile '^F 0 4 3$'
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
	need_create_llvm_prof
	for linker in bfd lld; do
		"${cross_clang[@]}" -no-pie -fuse-ld=$linker -o program "$TOKENS"
		traced -- ./program
		export_as llvm-prof ours
		export_as autofdo ranges --autofdo 0.19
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

# use_compilers 13|newest: makes the rest of the test use that Debian's GCC, clang and genhtml.
use_compilers() {
	local root name
	root=$(outside "compilers-$1")
	mkdir bin
	for name in aarch64-linux-gnu-{gcc,g++}; do
		printf '#!/bin/bash\nexec %q --sysroot %q -static "$@"\n' "$root/usr/bin/$name" "$root" >"bin/$name"
	done
	for name in clang clang++; do
		printf '#!/bin/bash\nexec %q -no-canonical-prefixes --sysroot %q -static "$@"\n' \
			"$(echo "$root"/usr/lib/llvm-*/bin)/$name" "$root" >"bin/$name"
	done
	printf '#!/bin/bash\nexec perl -I %q %q "$@"\n' "$root/usr/share/perl5" "$root/usr/bin/genhtml" >bin/genhtml
	chmod +x bin/*
	PATH=$PWD/bin:$PATH
}

# calls_in_100000 FUNCTION...: how often GCC's dump, in the file blocks, says that each is called for
# every 100,000 runs of the loop's test. GCC 16 scales all counts up.
calls_in_100000() {
	local name
	for name; do
		awk -v call="$name" '/<bb [0-9]+> \[count: / { count = $4 + 0 }
			/ % 1000;/ { runs = count } $1 == call && $2 == "();" { calls = count }
			END { printf "%.0f\n", calls * 100000 / runs }' blocks
	done | xargs
}

gcc_has_the_counts_and_promotes_the_indirect_call() {
	aarch64-linux-gnu-gcc -O2 -g -o before "$LOPSIDED"
	traced -- ./before
	assert_equal "$(instructions_in add)" 200000
	export_as gcc-afdo profile
	aarch64-linux-gnu-gcc -O2 -g -fauto-profile=profile -fdump-ipa-afdo=blocks -o after "$LOPSIDED"
	if (($(aarch64-linux-gnu-gcc -dumpversion) >= 13)); then
		assert_equal "$(calls_in_100000 often seldom)" "99900 100"
	else
		assert_has <(grep -B 2 'often ();' blocks) 'count: 100000'
	fi
	traced -- ./after
	assert_equal "$(instructions_in add)" 0
}

test_gcc_has_the_counts_and_promotes_the_indirect_call() {
	gcc_has_the_counts_and_promotes_the_indirect_call
}

# One call of the lambda in 100 flushes.
gcc_finds_the_lines_of_a_lambda() {
	aarch64-linux-gnu-g++ -O1 -fno-inline -g -o program "$TEMPLATES"
	traced -- ./program
	export_as gcc-afdo profile
	aarch64-linux-gnu-g++ -O1 -fno-inline -fauto-profile=profile -fdump-ipa-afdo=blocks -S "$TEMPLATES"
	assert_equal "$(awk '/<bb [0-9]+> \[count: / { before = count; count = $4 + 0 }
		$1 == "fflush" { printf "%.0f", before / count }' blocks)" 100
}

test_gcc_finds_the_lines_of_a_lambda() {
	gcc_finds_the_lines_of_a_lambda
}

version_of_profile() {
	od -An -j 4 -N 4 -t u4 profile | xargs
}

test_the_gcc_to_write_for_is_a_release_a_command_or_the_one_that_built_the_program() {
	local release
	traced -- "$GUESTS/lopsided"
	for release in 11.3.0=1 12=2 15.2=2 16=3; do
		export_as gcc-afdo profile --gcc "${release%=*}"
		assert_equal "$(version_of_profile)" "${release#*=}"
	done
	export_as gcc-afdo profile
	export_as gcc-afdo named --gcc aarch64-linux-gnu-gcc
	cmp profile named
	for release in clang absent-gcc 0 ''; do
		assert_refuses 2 'neither a release nor a GCC' sightline export -f gcc-afdo -o profile --gcc "$release"
	done
	"${cross_clang[@]}" -o program "$LOPSIDED"
	traced -- ./program
	export_as gcc-afdo profile
	assert_has err 'GCC did not build program.*--gcc'
	assert_equal "$(version_of_profile)" 2
}

# improves_zlibs_example FORMAT OPTION COMPILER...
improves_zlibs_example() {
	local example=/usr/share/doc/zlib1g-dev/examples/enough.c before
	[ -e $example ] || skip "it needs $example"
	"${@:3}" -O2 -g -o before $example
	traced --timing off -- ./before 60 6 11
	mv out expected
	before=$(jq .taken_branches report.json)
	export_as "$1" profile
	"${@:3}" -O2 -g -Werror "$2=profile" -o after $example
	traced --timing off -- ./after 60 6 11
	cmp out expected
	assert_json report.json ".taken_branches < $before"
}

gcc_takes_every_profile() {
	improves_zlibs_example gcc-afdo -fauto-profile aarch64-linux-gnu-gcc -flto
	gcc_has_the_counts_and_promotes_the_indirect_call
	gcc_finds_the_lines_of_a_lambda
	rebuilt_with gcc
	improves_zlibs_example gcc-afdo -fauto-profile aarch64-linux-gnu-gcc
	# This one was built by the system's GCC, which numbers blocks in another way.
	traced -- "$GUESTS/lopsided"
	export_as gcc-afdo profile --gcc aarch64-linux-gnu-gcc
	aarch64-linux-gnu-gcc -O2 -fauto-profile=profile -fdump-ipa-afdo=blocks -S "$LOPSIDED"
	(($(calls_in_100000 often) >= 50000))
}

slow_test_the_systems_compilers_improve_a_real_program() {
	improves_zlibs_example gcc-afdo -fauto-profile aarch64-linux-gnu-gcc
	improves_zlibs_example llvm-prof -fprofile-sample-use "${cross_clang[@]}"
}

slow_test_debian_13s_gcc_uses_the_profile() {
	use_compilers 13
	gcc_takes_every_profile
}

slow_test_the_newest_gcc_uses_the_profile() {
	use_compilers newest
	gcc_takes_every_profile
}

slow_test_the_newest_clang_uses_the_profile() {
	use_compilers newest
	rebuilt_with clang
	traced -- ./after
	assert_equal "$(instructions_in on_digit)" 0
	improves_zlibs_example llvm-prof -fprofile-sample-use "${cross_clang[@]}"
}

slow_test_gcc_11_reads_the_layout_that_is_made_for_it() {
	aarch64-linux-gnu-gcc-11 -O2 -g -o program "$TOKENS"
	traced -- ./program
	export_as gcc-afdo profile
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
	# We have the lines of a function's braces too.
	diff theirs <(grep -Fxf theirs coverage.info | sort)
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
	assert_has coverage.info '^FNDA:1,write_text$'
	assert_exits 0 genhtml --branch-coverage -o pages coverage.info
	assert_has out 'functions\.*: 83.3% \(5 of 6'
}

# genhtml_takes_cxx COMPILER...
genhtml_takes_cxx() {
	"$@" -g -o program "$TEMPLATES"
	traced -- ./program
	export_as lcov coverage.info
	assert_exits 0 genhtml --branch-coverage -o pages coverage.info
	sed -n '/^SF:.*templates.cc$/,/^end/p' coverage.info >own.info
	assert_has own.info '^FNDA:0,_Z12never_calledi$'
	assert_has own.info '^FNDA:990,_ZNK6Square4areaEv$'
	assert_has own.info '^FNDA:0,(operator\(\):[0-9]+|_ZZ4main)'
	assert_has own.info '^FNDA:1000,(operator\(\):[0-9]+|_ZZ4main)'
	assert_has own.info "^DA:$(line_of templates.cc fflush),10$"
	assert_has own.info "^DA:$(line_of templates.cc printf),1$"
}

test_genhtml_takes_the_coverage_of_templates_lambdas_and_overloads() {
	genhtml_takes_cxx aarch64-linux-gnu-g++ -O2
}

# A program and a library, in different folders, each have a copy of a header's function.
trace_program_and_library() {
	mkdir -p one two
	printf '%s\n' 'static inline int twice(int x)' '{' 'return 2 * x;' '}' >shared.h
	printf '%s\n' '#include "../shared.h"' 'int idle(int x) { return twice(x); }' 'int busy(void) { return 0; }' >one/library.c
	printf '%s\n' '#include "../shared.h"' 'int busy(void);' 'int main(void) { return twice(busy()); }' >two/main.c
	aarch64-linux-gnu-gcc -g -shared -fPIC -o libone.so one/library.c
	aarch64-linux-gnu-gcc -g -o program two/main.c -L. -lone -Wl,-rpath,"$PWD"
	traced -- ./program
	export_as lcov all/
	assert_equal "$(grep -h '^SF:.*shared.h' all/*.info | uniq -c | xargs)" "2 SF:$(realpath shared.h)"
}

test_binaries_agree_on_the_name_of_a_header_that_they_share() {
	trace_program_and_library
	assert_exits 0 genhtml --branch-coverage -o pages all/*.info
	assert_has out 'functions\.*: 75.0% \(3 of 4'
}

# lcov_2_takes_every_file 13|newest
lcov_2_takes_every_file() {
	trace_program_and_library
	use_compilers "$1"
	assert_exits 0 genhtml --branch-coverage -o pages all/*.info
	genhtml_takes_cxx aarch64-linux-gnu-g++ -O0
	genhtml_takes_cxx aarch64-linux-gnu-g++ -O2
	traced --snapshot -m ,64K -- "$BUILD/examples/tokens"
	export_as lcov coverage.info
	assert_exits 0 genhtml --branch-coverage -o pages coverage.info
}

slow_test_debian_13s_genhtml_takes_the_coverage() {
	lcov_2_takes_every_file 13
}

slow_test_the_newest_genhtml_takes_the_coverage() {
	lcov_2_takes_every_file newest
	genhtml_takes_cxx clang++ --target=aarch64-linux-gnu -O2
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
	SIGHTLINE_STORE_LIMIT=0 traced -- ./program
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
		rm -r "$SIGHTLINE_STORE"
		mkdir moved
		mv program ./*.dwo moved
		export_as lcov coverage.info --sysroot moved
		assert_has coverage.info '^FNDA:0,never_called$'
		mv moved/program .
		rm -r moved
		assert_refuses 1 'covered.dwo is missing' sightline export --format lcov -o result
		export_as bundle capture.tar
		assert_has err 'covered.dwo, which is missing or of another build, so the bundle lacks it'
	done
}
