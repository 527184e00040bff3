# shellcheck shell=bash
# perf report's ways to choose rows, and the trees under them; and the same figures for KCachegrind.

# tree_of FUNCTION OPTION...: "DEPTH NAME TOTAL" for each node.
tree_of() {
	sightline report --json -S "$1" "${@:2}" | jq -r '.totals[].tree[] | "\(.depth) \(.name) \(.total)"'
}

tally_of() {
	sightline report --total --json | jq ".totals[] | select(.name == \"$1\").$2"
}

test_a_functions_tree_has_its_callers_or_callees() {
	local self total
	sightline trace -q --board quad -- "$GUESTS/requests"
	self=$(tally_of serve self) total=$(tally_of serve total)
	assert_equal "$(tree_of serve -g)" "0 _start $self"
	assert_equal "$(tree_of serve -G | xargs)" "0 _start $self 1 serve $self"
	assert_equal "$(tree_of serve -g graph,0.5,caller)" "$(tree_of serve --inverted)"
	assert_equal "$(tree_of serve --children --call-graph=callee)" "0 _start $total"
	assert_equal "$(tree_of serve --children -g 0 | grep ^0)" \
		"$(sightline report --callees serve --json | jq -r '.callees[] | "0 \(.name) \(.total)"')"
	assert_equal "$(tree_of serve -g 100)" ''
	assert_has <(sightline report -g perf.data) 'Function, and its callers$'
	diff <(sightline report) <(sightline report -g none)
	assert_refuses 2 "'fractal' is not taken" sightline report -g fractal
}

test_chosen_rows_keep_their_share_of_the_whole() {
	sightline trace -q --board quad -- "$GUESTS/uses_libc"
	sightline report --json >all.json
	sightline report --json --dsos libc.so.6 >some.json
	assert_json some.json '(.functions | length > 3) and [.images[].name] == ["libc.so.6"]'
	diff <(jq '[.functions[] | select(.image | endswith("libc.so.6"))], .instructions' all.json) <(jq '.functions, .instructions' some.json)
	sightline report --json --percent-limit 3 >some.json
	diff <(jq '.instructions as $all | [.functions[] | select(.instructions >= 0.03 * $all)]' all.json) <(jq .functions some.json)
	sightline report -S main,__libc_start_main >out
	assert_equal "$(grep -c % out)" 2
	assert_equal "$(awk '/ main / { print $1 }' out)" "$(sightline report --top 0 | awk '/ main / { print $1 }')"
	assert_refuses 1 'did you mean main' sightline report -S mainn
	assert_refuses 1 'no image is called libx' sightline report -d libx
	assert_refuses 2 'use --by function' sightline report -S main --by thread
}

test_comms_selects_threads_by_name() {
	forge <<-END
		event cycles
		comm one pid=10
		sample 0x1000
		comm a_name_that_is_ pid=11
		sample 0x1000
		sample 0x1000
	END
	assert_json <(sightline report --json --comms one) '.samples == 1'
	assert_json <(sightline report --json --comms a_name_that_is_long,two) '.samples == 2'
	assert_exits 1 sightline report --comms one --pid 11
}

# by_callgrind INCLUSIVE: "COST NAME" for each function. Run in a source's folder, callgrind_annotate
# takes that off some mentions of the file only, and lists its functions twice.
by_callgrind() {
	env -C /usr callgrind_annotate --inclusive="$1" --threshold=100 --auto=no --show-percs=no "$PWD/graph" 2>annotate.err |
		sed -nE '/file:function/,$ s/^ *([0-9,]+) +[^:]*:(.*) \[\/.*/\1 \2/p' | tr -d , | grep -v '^0 ' | sort
}

# by_report FIELD
by_report() {
	jq -r ".totals[] | select(.$1 > 0) | \"\\(.$1) \\(.name)\"" totals.json | sort
}

test_callgrind_annotate_gives_our_totals_and_the_calls_are_exact() {
	local guest
	command -v callgrind_annotate >/dev/null || skip "it needs valgrind"
	echo 'volatile int v; int odd(int); static inline void step(void) { v++; }
		__attribute__((noinline)) int even(int n) { step(); return n ? odd(n - 1) + v : 1; }
		__attribute__((noinline)) int odd(int n) { step(); return n ? even(n - 1) + v : 0; }
		void _start(void) { even(9); odd(4); asm("mov x0, #0; mov x8, #93; svc #0"); }' >recursive.c
	aarch64-linux-gnu-gcc -O1 -g -static -nostdlib -o recursive recursive.c
	for guest in "$GUESTS/requests" ./recursive; do
		sightline trace -q --board quad -- "$guest"
		sightline export -f callgrind -o graph
		sightline report --total --no-inline --json >totals.json
		diff <(by_report self) <(by_callgrind no)
		diff <(by_report total) <(by_callgrind yes)
		assert_equal "$(<annotate.err)" ''
		awk '/^c?fn=/ { split($1, key, "="); if (NF > 1) name[key[2]] = $2; callee = name[key[2]] }
			/^calls=/ { calls[callee] += substr($1, 7) } END { for (f in calls) print calls[f], f }' graph |
			sort | diff <(by_report calls) -
	done
	assert_has <(callgrind_annotate graph) '^ *[0-9]+ .*recursive.c:even \(1x\)'
}
