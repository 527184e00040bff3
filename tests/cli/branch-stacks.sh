# shellcheck shell=bash
# The branch stacks of samples: report -b, and the compilers' profiles that they make.

REAL_CAPTURES=(autofdo/perf-kernel.data simpleperf/perf_b.data
	quipper/perf.data.{branch-4.14,branch_stack_hw_index,branch_stack_spec,raw_callgraph_branch-3.4})

# branches_by_perf CAPTURE: a line for each branch: source, target, records, mispredictions.
branches_by_perf() {
	perf script -f -i "$1" -F brstack 2>/dev/null | tr -s ' ' '\n' | awk -F / '
		NF > 2 && $1 $2 != "0x00x0" { records[$1 " " $2]++; missed[$1 " " $2] += $3 == "M" }
		END { for (branch in records) print branch, records[branch], missed[branch] }' | sort
}

branches_by_sightline() {
	sightline report -b --json "$@" 2>/dev/null |
		jq -r '.branches[] | "\(.from.address) \(.to.address) \(.records) \(.mispredicted)"' | sort
}

# perf shows addresses as they ran, so only their places in a page can be compared.
in_pages() {
	awk '{ key = substr($1, length($1) - 2) " " substr($2, length($2) - 2); records[key] += $3; missed[key] += $4 }
		END { for (key in records) print key, records[key], missed[key] }' | sort
}

# stacks_of PERIOD PROGRAM: its trace in perf.data, and that as branch stacks in stacks.data.
stacks_of() {
	sightline trace -q --board quad --timing off -- "$2" >/dev/null
	sightline export -f perf-brstack -c "$1" -o stacks.data
}

# poke FILE OFFSET BYTES
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# offset_of FILE ADDRESS ADDRESS: of the first branch record with that source and target.
offset_of() {
	od -A d -t x8 -w8 -v "$1" | awk -v from="$(printf %016x "$2")" -v to="$(printf %016x "$3")" '
		!found && before == from "" && $2 == to "" { print $1 - 8; found = 1 } { before = $2 }'
}

test_records_and_mispredictions_of_real_captures_are_perfs() {
	need_shared
	for name in "${REAL_CAPTURES[@]}"; do
		branches_by_perf "$SHARED/captures/perf/$name" | sed 's/0x/000/g' | in_pages >theirs
		branches_by_sightline "$SHARED/captures/perf/$name" | sed 's/0x/000/g' | in_pages >ours
		[ -s ours ]
		diff theirs ours
	done
}

test_the_tables_rank_hot_and_mispredicted_branches() {
	need_shared
	assert_exits 0 sightline report -b --top 1 "$SHARED/captures/perf/quipper/perf.data.raw_callgraph_branch-3.4"
	assert_has out '^8,193 records of taken branches, sampled in 513 branch stacks'
	assert_has out '^ +0\.78% +64 +0 +0\.00%  ffffffff811c4a28 .* -> ffffffff811c4a0a '
	assert_has out '^453 of them \(5\.53%\) mispredicted'
	assert_has out '^ +1\.55% +27 +7 +25\.93%  ffffffff810726e6 .* -> ffffffff810726cc '
	assert_refuses 1 'AArch64 only' sightline export -f bolt -o profile "$SHARED/captures/perf/quipper/perf.data.branch-4.14"
}

test_branches_are_named_and_captures_add_up() {
	stacks_of 101 "$GUESTS/branches"
	branches_by_perf stacks.data >theirs
	branches_by_sightline stacks.data | diff theirs -
	awk '{ print $1, $2, 2 * $3, $4 }' theirs | diff - <(branches_by_sightline stacks.data stacks.data)
	sightline report -b --json stacks.data >report.json
	assert_json report.json 'any(.branches[]; .from.name == "_start") and all(.branches[]; .to.image == "branches")'
	assert_refuses 1 'has a branch stack.*perf-brstack' sightline report -b perf.data
}

test_stacks_give_the_blocks_and_edges_of_the_trace_and_no_others() {
	stacks_of 7 "$GUESTS/uses_libc"
	perf inject --itrace=i7il64 --strip -i perf.data -o injected.data
	sightline export -f autofdo --binary uses_libc -o traced
	# No branch leads to the first block.
	grep -v "^$(printf %x $((0x$(symbol_address "$GUESTS/uses_libc" _start))))-" traced >exact
	for capture in stacks.data injected.data; do
		assert_exits 0 sightline export --trust -f autofdo --binary uses_libc -o estimated $capture
		assert_has err 'the counts are estimates'
		diff <(grep : exact | cut -d : -f 1) <(grep : estimated | cut -d : -f 1)
	done
}

test_a_record_that_the_code_contradicts_is_left_out() {
	local start
	stacks_of 101 "$GUESTS/branches"
	start=$((0x$(symbol_address "$GUESTS/branches" _start)))
	sightline export -f bolt -o before stacks.data
	# The loop's branch now seems to come from the instruction before it, as an interrupt would.
	poke stacks.data "$(offset_of stacks.data $((start + 16)) $((start + 4)))" "$(printf '\\x%02x' $(((start + 12) % 256)))"
	branches_by_sightline stacks.data >seen
	assert_has seen "^$(printf '0x%x 0x%x' $((start + 12)) $((start + 4))) 1 0$"
	sightline export --trust -f bolt -o after stacks.data
	diff <(cut -d ' ' -f 1-3 before) <(cut -d ' ' -f 1-3 after)
}

test_estimates_never_pass_for_exact_counts() {
	stacks_of 101 "$GUESTS/branches"
	assert_refuses 1 'exact counts' sightline export -f lcov -o none stacks.data
	assert_exits 1 sightline export -f profile -o none stacks.data
	sightline export -f bolt -o exact
	assert_exits 0 sightline export -f bolt -o both stacks.data perf.data
	assert_has err 'branch stacks are left out'
	cmp exact both
	# The attr's branch_sample_type becomes any_call.
	poke stacks.data $(($(od -A n -t u8 -j 24 -N 8 stacks.data) + 72)) '\x10'
	assert_refuses 1 'only certain kinds of branch' sightline export -f bolt -o none stacks.data
	assert_exits 0 sightline report -b stacks.data
}

test_a_missing_program_is_named() {
	cp "$GUESTS/branches" gone
	stacks_of 101 ./gone
	rm gone
	SIGHTLINE_STORE=$PWD/empty assert_refuses 1 'ran in gone, but this format needs its ELF file' \
		sightline export -f bolt -o none stacks.data
}

slow_test_compilers_take_profiles_from_stacks_and_they_overlap_the_exact_one() {
	local tokens=$SOURCE/examples/guests/tokens.c
	clang --target=aarch64-linux-gnu -O2 -gdwarf-4 -fdebug-info-for-profiling -Wl,-q -o program "$tokens"
	stacks_of 10007 ./program
	sightline export -f llvm-prof -o exact
	sightline export -f llvm-prof -o estimated stacks.data
	llvm-profdata overlap --sample exact estimated >similarity
	assert_has similarity 'Whole program profile similarity: (9[5-9]|100)\.'
	clang --target=aarch64-linux-gnu -O2 -g -fprofile-sample-use=estimated -S -emit-llvm -o tuned.ll "$tokens"
	assert_has tuned.ll '"branch_weights", i32 [1-9][0-9]{4}, i32 [1-9][0-9]{3}'

	aarch64-linux-gnu-gcc -O2 -g -Wl,-q -o program "$tokens"
	stacks_of 10007 ./program
	sightline export -f gcc-afdo -o profile.afdo stacks.data
	aarch64-linux-gnu-gcc -O2 -g -fauto-profile=profile.afdo -S -o tuned.s "$tokens"
	assert_has tuned.s '\.text\.hot'
	sightline export -f bolt -o profile.bolt stacks.data
	llvm-bolt-19 program -pa -p profile.bolt -o bolted -reorder-blocks=ext-tsp >log 2>&1
	assert_has log 'traces mismatching disassembled function contents: [0-9]+ \(0\.0%\)'
}
