# shellcheck shell=bash
# Inlined functions as frames, the totals of source lines, and functions that look alike.

# The lines of folded stacks that end in $1, from _start on.
stacks_of() {
	sed -n "s/^.*;_start;\(.*$1 [0-9]*\)$/\1/p" folded | sort | paste -sd '|'
}

test_a_callee_hangs_under_the_inlined_function_that_called_it() {
	traced -- "$GUESTS/alike"
	fold
	assert_equal "$(stacks_of spin)" 'put(double);put(int);spin 210|put(double);twice_[i];spin 22020|put(int);spin 21'
	sightline report --callers spin --callees twice >out
	assert_has out ' 22,020 .* twice \[inlined\]  \(alike\)$'
	assert_has out ' 22,020 +20  spin '
	sightline calls >out
	assert_has out '(├|└) twice \[inlined\]$'
	sightline export -f flamegraph -o flame.svg
	assert_has flame.svg '<g class="inlined"><title>twice \[inlined\] '
	fold --no-inline
	assert_has folded ';put\(double\);spin 22020$'
	assert_json report.json 'all(.functions[]; .inlined | not)'
}

test_samples_have_inlined_frames_too() {
	sightline record -q --board quad -e instructions -c 1 --call-graph fp -- "$GUESTS/alike"
	sightline report --total --json >report.json
	assert_json report.json '.totals[] | select(.name == "twice") | .inlined and .self > 0'
	sightline record -q --board quad -e instructions -c 7 --call-graph dwarf -- "$GUESTS/inlined"
	sightline export -f folded -o folded
	assert_has folded ';main;outer;middle_\[i\] '
}

test_inlined_frames_share_out_the_weight_and_time_of_the_selected_part() {
	local middle
	traced -- "$GUESTS/inlined"
	middle=$(sightline calls --json outer | jq '.median | (.start + .end) / 2 | floor')
	for part in '' "--time=${middle}ns,"; do
		sightline report --total --json ${part:+"$part"} >with.json
		sightline report --total --json --no-inline ${part:+"$part"} >without.json
		assert_equal "$(jq -c '.totals | [(map(select(.inlined or .name == "outer").self) | add),
			(.[] | select(.name == "outer") | .total, .time, .calls)]' with.json)" \
			"$(jq -c '.totals[] | select(.name == "outer") | [.self, .total, .time, .calls]' without.json)"
	done
}

test_a_recursion_that_is_inlined_or_has_two_lines_does_not_multiply_the_stacks() {
	echo 'int f(int n) { if (n < 2) return n;
		int a = f(n - 1);
		return a * f(n - 2) + 1; } int main(int argc) { f(20 + argc); return f(19 + argc) == 7; }' >f.c
	aarch64-linux-gnu-gcc -O2 -g -w f.c -o f
	traced -- ./f
	fold
	[ "$(grep -c ';f' folded)" -lt 60 ] || fail "there are too many stacks"
	sightline export -f pprof -o profile.gz
	[ "$(gunzip <profile.gz | wc -c)" -lt 100000 ] || fail "the profile is too large"
}

test_a_line_has_its_self_cost_and_its_total() {
	local query total
	query="select(.line == $(line_of inlined.c 'of innermost')) | [.self, .total]"
	traced -- "$GUESTS/inlined"
	total=$(sightline report --total --json | jq '.totals[] | select(.name == "innermost").total')
	[ "$total" -ge 250 ] || fail "innermost stores 250 times"
	assert_equal "$(sightline annotate --json outer | jq -c ".functions[].lines[] | $query")" "[0,$total]"
	assert_equal "$(sightline report --by line --json | jq -c ".lines[] | select(.name == \"outer\") | . + .frames[0] | $query")" "[0,$total]"
	sightline annotate --source outer >out
	assert_has out " $total +0.00% +0 .*the call of innermost"
	sightline annotate --json --no-inline outer >answer.json
	assert_json answer.json '.functions[0] | all(.lines[]; .self == .total and .line > 16) and .self == ([.lines[].self] | add)'
}

test_an_inlined_function_is_annotated_and_has_no_calls() {
	local name
	traced -- "$GUESTS/inlined"
	for name in middle innermost; do
		sightline annotate --json $name >answer.json
		assert_json answer.json '.functions | length == 1 and (.[0] | .inlined and
			.self == ([.code[].self] | add) and .self == ([.lines[].self] | add))'
		assert_equal "$(jq '.functions[0].self' answer.json)" \
			"$(sightline report --total --json | jq ".totals[] | select(.name == \"$name\").total")"
	done
	sightline annotate innermost >out
	assert_has out '^innermost \[inlined\] .* of all$'
	assert_has out '\[inlined into outer\]$'
	if sightline calls innermost 2>err; then fail "it has no calls"; fi
	assert_has err 'innermost ran only inlined, as in outer,'
}

test_calls_says_how_much_of_a_function_ran_inlined() {
	echo 'volatile int v; void step(void) { v++; } void (*volatile pointer)(void) = step;
		void _start(void) { for (int i = 0; i < 50; i++) step(); pointer(); pointer();
		asm("mov x0, #0; mov x8, #93; svc #0"); }' >both.c
	aarch64-linux-gnu-gcc -O2 -g -static -nostdlib -o both both.c
	traced -- ./both
	assert_json <(sightline calls --json step) \
		".calls == 2 and .inlined_weight == $(sightline report --total --json | jq '.totals[] | select(.inlined).total')"
	assert_has <(sightline calls step) '^It also ran inlined, for 15[0-9] instructions'
	assert_lacks <(sightline calls --no-inline step) inlined
}

test_an_inlined_function_that_gcc_does_not_mangle_has_its_scopes() {
	echo 'volatile int v; namespace app { static inline void step() { v++; }
		namespace { struct box { void fill(); }; void box::fill() { v += 2; } } }
		int main() { app::step(); app::box().fill(); [] { v += 3; }(); }' >scopes.cc
	aarch64-linux-gnu-gcc -O2 -g -w scopes.cc -o scopes
	traced -- ./scopes
	fold
	assert_has folded ';main;app::step_\[i\] '
	assert_has folded ';main;app::\(anonymous namespace\)::box::fill_\[i\] '
	assert_has folded ';main;main::\{lambda\}::operator\(\)_\[i\] '
	sightline annotate --source app::step >out
	assert_has out '^100.00% .*void step'
}

test_overloads_and_long_templates_are_told_apart() {
	traced -- "$GUESTS/alike"
	sightline report --top 0 >out
	assert_has out ' put\(int\) +alike$'
	assert_has out ' box<…true>::run +alike$'
	assert_json report.json '[.functions[] | select(.name == "put").title] | sort == ["put(double)", "put(int)"]'
	fold
	assert_has folded ';box<a_type_that_stands_in_the_middle_of_a_name_and_makes_it_too_long_to_show, false>::run '
	assert_equal "$(sightline calls --json 'box<…false>::run' | jq .calls)" 1
}

test_static_functions_of_one_name_are_told_apart() {
	local file
	for file in a b; do
		echo "static int helper(void) { return 0; } int $file(void) { return helper(); }" >$file.c
	done
	echo 'int a(void), b(void); int main(int argc, char **argv) { while (argc--) b(); return a() + b(); }' >main.c
	aarch64-linux-gnu-gcc -g a.c b.c main.c -o program
	sightline trace -q --board quad -o before.data -- ./program 1 2
	traced -- ./program
	fold
	assert_has folded ';a;helper \(a.c:1\) '
	assert_equal "$(sightline calls --json 'helper (b.c:1)' | jq .calls)" 2
	assert_equal "$(sightline diff --json before.data perf.data | jq -c '[.functions[].title // empty]')" '["helper (b.c:1)"]'
	aarch64-linux-gnu-gcc a.c b.c main.c -o program
	traced -- ./program
	assert_json report.json '[.functions[].title // empty | select(test("^helper \\(0x"))] | unique | length == 2'
}

# Adds up lines of a key, a tab and a weight.
sum_by_key() {
	awk -F '\t' '{ sum[$1] += $2 } END { for (key in sum) if (sum[key]) print key "\t" sum[key] }' | sort
}

# Copies of a function that differ only in Rust's hash, or in the kind of constructor, are one.
plain_names() {
	sed -E 's/17h[0-9a-f]{16}E/E/g' | aarch64-linux-gnu-c++filt | sum_by_key
}

# agrees_with_symbolizer PROGRAM: every instruction of it that ran, in perf.data, weighs on the
# inlined functions and the lines that llvm-symbolizer gives for its address.
agrees_with_symbolizer() {
	local bias
	bias=$(($(aarch64-linux-gnu-readelf -lW "$1" | awk '/LOAD.* R E / { print $3 "-" $2 }')))
	sightline export --format autofdo --binary "$1" -o ranges
	sed -n 's/^\([0-9a-f]*\)-\([0-9a-f]*\):/0x\1 0x\2 /p' ranges | while read -r first last count; do
		seq -f "%.0f	$count" $((first + bias)) 4 $((last + bias))
	done | sum_by_key >runs
	[ "$(wc -l <runs)" -gt 1000 ] || fail "too few addresses ran"
	cut -f 1 runs | llvm-symbolizer --inlines --no-demangle --output-style=JSON -e "$1" |
		jq -c '.Symbol | reverse | map({FunctionName, StartLine, Line, file: .FileName | split("/")[-1]})' | paste - <(cut -f 2 runs) >symbolized

	jq -rR 'split("\t") | [(.[0] | fromjson | map(select(.Line > 0) | "\(.file):\(.Line)") | join(" ")), .[1]] | @tsv' \
		symbolized | sum_by_key >theirs
	sightline report --by line --json | jq -r --arg image "$1" '.lines[] | select(.image == $image and .self > 0) |
		[(.frames | reverse | map(select(.line > 0) | "\(.file | split("/")[-1]):\(.line)") | join(" ")), .self] | @tsv' | sum_by_key >ours
	diff ours theirs

	# A function that is inlined directly into itself stays one frame.
	jq -rR 'split("\t") | .[1] as $runs | .[0] | fromjson | map([(.FunctionName | split(".isra.")[0] | split(".part.")[0]), .StartLine]) |
		[([range(1; length) as $i | select(.[$i] != .[$i - 1]) | .[$i][0]] | join(" ")), $runs] | @tsv' symbolized | plain_names >theirs
	sightline calls --json --min 0 | jq -r --arg image "$1" 'foreach .tree[] as $node ([];
		.[$node.depth] = if $node.inlined then .[$node.depth - 1] + [$node.symbol // $node.name] else [] end;
		select($node.image == $image) as $_ | [(.[$node.depth] | join(" ")), $node.self] | @tsv)' | plain_names >ours
	diff ours theirs
	echo "$(wc -l <runs) addresses and $(wc -l <ours) chains agree"
}

slow_test_inlining_in_c_plus_plus_agrees_with_llvm_symbolizer() {
	aarch64-linux-gnu-g++ -O2 -g "$SOURCE/tests/programs/words.cc" -o words
	traced -- ./words
	agrees_with_symbolizer words
	sightline annotate --source order >out
	assert_has <(sed -n '5,/include.c++/p' out) '^ +[2-9][0-9]\.[0-9]+% .*the hot line'
	sightline report --by line --total --top 0 | sed 1,/Total/d >>out
	[ "$(LC_ALL=C.UTF-8 wc -L <out)" -le 200 ] || fail "a row is too wide"
}

slow_test_inlining_in_rust_agrees_with_llvm_symbolizer() {
	local rust
	rust=$(outside rust)
	"$rust/run" rustc --sysroot "$rust/usr" --target aarch64-unknown-linux-gnu \
		-C linker=aarch64-linux-gnu-gcc -O -g "$SOURCE/tests/programs/words.rs"
	traced -- ./words
	agrees_with_symbolizer words
	sightline report --top 0 >out
	assert_has out ' words::largest<u32> '
	assert_has out ' words::main::\{\{closure\}\} \(words.rs:[0-9]+\) '
}

slow_test_inlining_in_go_agrees_with_llvm_symbolizer() {
	GOARCH=arm64 GOCACHE=$SIGHTLINE_CACHE/go GOFLAGS='' go build -o words "$SOURCE/tests/programs/words.go"
	GODEBUG=asyncpreemptoff=1 traced -- ./words
	agrees_with_symbolizer words
}
