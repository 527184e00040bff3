# shellcheck shell=bash
# diff as a gate: baselines, limits, and what it writes for a pull request.
# shellcheck disable=SC2016 # Markdown has backquotes.

# bench NAME [FLAG...]: builds the manual's benchmark as ./bench, and traces it to NAME.data.
bench() {
	aarch64-linux-gnu-gcc -O2 -g "${@:2}" -o bench "$SOURCE/examples/guests/transpose.c"
	sightline trace -q --board quad --repeatable --clear-env -e cs_etm/cycacc/ --only benchmark -o "$1.data" -- ./bench >/dev/null
}

# small NAME ROUNDS [FLAG...]: the same for a program in which outer() calls leaf() and inlines helper().
small() {
	cat >small.c <<-END
		${PREFACE:-}
		static volatile int sink;
		__attribute__((noinline)) void leaf(void) { for (int i = 0; i < $2; i++) sink = i; }
		static inline __attribute__((${HELPER:-always_inline})) void helper(void)
		{
			for (int i = 0; i < 1000; i++) sink = i;
			for (int i = 0; i < $2; i++) sink = i;
		}
		__attribute__((noinline)) void outer(void) { leaf(); helper(); sink = 0; }
		int main(void) { outer(); return 0; }
	END
	aarch64-linux-gnu-gcc -O1 -static "${@:3}" -o small small.c
	sightline trace -q --board quad --timing off --only outer -o "$1.data" -- ./small
}

save() {
	sightline export --format baseline -o "$1.json" "$1.data"
}

changes() {
	sightline diff --json "$@" | jq -c '[.functions[] | [.name, .after - .before]] | sort'
}

test_half_a_percent_fails_and_names_the_function_while_tiling_passes_on_cycles() {
	bench plain
	save plain
	rm plain.data
	bench more -DCHECKS=1950
	assert_refuses 1 'instructions grew by 0\.[456].*above the limit of 0.2%; checksum grew most' \
		sightline diff --fail-above 0.2 plain.json more.data
	bench slower -DCHECKS=3780
	assert_refuses 1 'cycles grew by 0\.[3-9].*above the limit of 0.2%; checksum grew most' \
		sightline diff --fail-above cycles=0.2 plain.json slower.data
	bench tiled -DTILED
	assert_exits 0 sightline diff --json -e instructions,cycles --fail-above cycles=0.2 plain.json tiled.data
	assert_json out '.passed and (.events[0].percent | . > 55 and . < 80) and .events[1].percent < -10'
	assert_refuses 1 'transpose grew most' sightline diff --fail-above 0.2 plain.json tiled.data
}

test_a_threaded_program_passes_a_limit_of_nothing_when_it_is_repeatable() {
	local side
	for side in before after; do
		sightline stat --board quad --repeatable=3 --only work --json -o $side.json -- "$GUESTS/counted_calls"
	done
	assert_json after.json '.seed == 3'
	assert_exits 0 sightline diff --json --fail-above 0 before.json after.json
	assert_json out 'all(.events[]; .before == .after) and any(.events[]; .name == "cycles" and .after > 0)'
}

test_a_gate_does_not_feel_the_environment_of_its_job() {
	local job
	for job in 7 "$(seq -s . 100)"; do
		JOB=$job sightline trace -q --board quad --repeatable --clear-env -e cs_etm/cycacc/ -o a.data -- "$GUESTS/unsteady" addresses >>printed
		save a
		mv a.json ${#job}.json
	done
	cmp 1.json 291.json
	assert_equal "$(sort printed | uniq -u)" ''
}

test_sides_of_different_seeds_are_refused() {
	local seed before
	for seed in 0 7; do
		sightline trace -q --board quad --repeatable=$seed -o $seed.data -- "$GUESTS/branches"
	done
	save 7
	sightline stat --board quad --repeatable=7 -e instructions --json -o counts.json -- "$GUESTS/branches"
	for before in 7.data 7.json counts.json; do
		assert_refuses 1 "different seeds.*--repeatable=7, as $before was" sightline diff --fail-above 50 $before 0.data
		assert_exits 0 sightline diff --fail-above 0 $before 7.data
		assert_exits 0 sightline diff $before 0.data
	done
}

test_a_baseline_gives_the_answers_of_its_capture() {
	local options
	small a 100 -g
	small b 200 -g
	save a
	save b
	assert_equal "$(changes a.data b.data)" '[["helper",400],["leaf",400]]'
	assert_equal "$(changes --no-inline a.data b.data)" '[["leaf",400],["outer",400]]'
	assert_equal "$(changes --total a.data b.data | jq -c 'map(select(.[0] | IN("outer", "helper")))')" '[["helper",400],["outer",800]]'
	for options in --top=0 --no-inline --total; do
		changes $options a.data b.data >wanted
		changes $options <(cat a.json) b.data | diff wanted -
		changes $options a.json b.json | diff wanted -
	done
	assert_lacks a.json "$PWD"
	assert_refuses 1 'a.json has no source lines' sightline diff --by line a.json b.data
	assert_refuses 1 'holds only figures' sightline report a.json
	head -c 400 a.json >cut.json
	assert_refuses 1 'cut.json is not a whole baseline' sightline diff cut.json b.data
	jq '.baseline = 9' a.json >later.json
	assert_refuses 1 'newer Sightline' sightline diff later.json b.data
	assert_equal "$(sightline diff --json "$SOURCE"/tests/stored/baseline-1.json{,} | jq .before)" 2005
}

test_a_change_of_inlining_or_of_debug_information_is_no_regression() {
	small a 100 -g
	HELPER=noinline small apart 100 -g
	changes a.data apart.data >out
	assert_json out 'all(.[1] | fabs < 10)'
	small bare 100
	assert_equal "$(changes a.data bare.data)" '[]'
	assert_equal "$(changes bare.data a.data)" '[]'
	assert_refuses 1 'no function called helper' sightline diff --fail-above @helper=1 a.data bare.data
}

test_lines_are_matched_after_an_edit_above_them() {
	small a 100 -g
	PREFACE=$'\n\n\n' small b 200 -g
	sightline diff --json --by line a.data b.data >out
	assert_json out '[.events[0].lines[] | [.name, .line, .after - .before]] == [["helper", 10, 400], ["leaf", 6, 400]]'
}

test_growth_in_a_library_is_traced_to_the_function_that_asked_for_it() {
	local width
	for width in 1 200; do
		cat >pad.c <<-END
			#include <stdio.h>
			char text[256];
			static void label(int i) { snprintf(text, sizeof(text), "%${width}d", i); }
			int main(void) { for (int i = 0; i < 50; i++) label(i); return 0; }
		END
		aarch64-linux-gnu-gcc -O2 -g -static -o pad pad.c
		sightline trace -q --board quad --timing off --only main -o $width.data -- ./pad
	done
	save 1
	assert_refuses 1 'grew most, by .*, and most of the growth is under label$' sightline diff --fail-above 1 1.json 200.data
}

test_limits_are_for_each_event_and_function() {
	small a 100 -g
	small b 200 -g
	assert_exits 0 sightline diff --fail-above @outer=0 --fail-above @helper=10 a.data b.data
	assert_refuses 1 'instructions in outer grew by 1' sightline diff --total --fail-above @outer=1 a.data b.data
	assert_refuses 1 'instructions in leaf grew by 9' sightline diff --fail-above instructions@leaf=50 a.data b.data
	assert_exits 0 sightline diff --fail-above instructions=50 --fail-above 1 a.data b.data
	assert_refuses 1 'no function called lief' sightline diff --fail-above @lief=50 a.data b.data
	assert_refuses 1 'do not both have cycles; .*cycacc' sightline diff --fail-above cycles=1 a.data b.data
	assert_refuses 2 'no function after its @' sightline diff --fail-above cycles@=1 a.data b.data
}

test_the_counts_of_stat_are_compared_and_judged() {
	local rounds
	for rounds in 100 200; do
		small $rounds $rounds
		sightline stat --board quad --only outer -e instructions,st_retired,ld_retired --json -o $rounds.json -- ./small
	done
	assert_refuses 1 'st_retired grew by 16' sightline diff --json --fail-above 0 --fail-above instructions=20 100.json 200.json
	assert_json out '[.events[] | .after - .before] == [800, 200, 0] and [.limits[].passed] == [true, false, true]'
	assert_equal "$(sightline diff --json 200.json 200.data | jq .percent)" 0
	assert_refuses 1 'have no functions' sightline diff --fail-above @leaf=1 100.json 200.json
	sightline stat --board quad -e instructions --json -o whole.json -- ./small
	assert_refuses 1 'cover different parts' sightline diff --fail-above 1 whole.json 200.json
}

test_a_baseline_from_another_setting_is_refused_with_the_way_to_renew_it() {
	local change
	sightline trace -q --board quad -o a.data -- "$GUESTS/branches"
	save a
	assert_exits 0 sightline diff --fail-above 0 a.json a.data
	for change in 'core:cores' 'model:boards or versions of the model' 'qemu:QEMUs'; do
		jq ".${change%:*} = \"other\"" a.json >old.json
		assert_refuses 1 "different ${change#*:}, .*renew.*'sightline export --format baseline -o old.json'" \
			sightline diff --fail-above 50 old.json a.data
		assert_exits 0 sightline diff old.json a.data
	done
	sightline export --format profile -o a.profile a.data
	sightline trace -q --core cortex-a53 -o b.data -- "$GUESTS/branches"
	assert_refuses 1 'different cores.*format profile' sightline diff --fail-above 50 a.profile b.data
	# A core of one's own keeps its name when it is edited.
	cp "$SOURCE/cores/neoverse-n1.ini" mine.ini
	sightline stat --core mine.ini --json -o before.json -- "$GUESTS/branches"
	sed -i -E 's/^(megahertz *= *)[0-9]+/\11000/' mine.ini
	sightline stat --core mine.ini --json -o after.json -- "$GUESTS/branches"
	assert_refuses 1 "versions of the model.*'sightline stat --json -o before.json'" \
		sightline diff --fail-above 50 before.json after.json
}

model_sources() {
	cmake -Droot="$1" -Dheader="$PWD/digest" -P "$SOURCE/cmake/model_version.cmake"
	cat digest
}

test_the_version_of_the_model_follows_its_sources() {
	local file
	mkdir copy
	cp -r "$SOURCE"/{src,cores,plugin} copy
	model_sources "$PWD/copy" | tee seen | cmp - "$BUILD/model_sources.h"
	for file in src/timing/memory/new.c src/arch/op.c cores/neoverse-n1.ini; do
		echo >>copy/$file
		model_sources "$PWD/copy" >>seen
	done
	echo >>copy/src/cli/main.c
	model_sources "$PWD/copy" >>seen
	assert_equal "$(uniq -c seen | awk '{ print $1 }' | xargs)" '1 1 1 2'
}

test_names_stay_text_in_markdown_and_in_the_flame_graph() {
	local name='a|b\|`[x](y)<img>'
	small a 100
	save a
	small b 200
	aarch64-linux-gnu-objcopy --redefine-sym "leaf=$name" small
	sightline trace -q --board quad --timing off --only outer -o b.data -- ./small
	assert_exits 1 sightline diff --markdown --flamegraph changes.svg --fail-above 1 a.json b.data
	assert_has out '^### Performance: failed'
	grep -F '| `a\|b\\x7c\x60[x](y)<img>` | `small` | 0 |' out
	sed 's/`[^`]*`//g' out >outside
	assert_lacks outside 'img|`'
	assert_has changes.svg '\(y\)&#60;img&#62;'
	assert_lacks changes.svg '<img'
}

test_the_flame_graph_shows_what_grew_and_what_shrank() {
	small a 100 -g
	small b 200 -g
	save a
	sightline diff --flamegraph changes.svg a.data b.data >out
	assert_has changes.svg '>leaf \(.*self \+400; total \+400\).*"hsl\(4,'
	assert_has changes.svg '>outer \(.*self \+0; total \+800\).*"#e2e5ec'
	sightline diff --flamegraph changes.svg b.data a.data >out
	assert_has changes.svg '>helper \[inlined\] \(.*self -400; .*"hsl\(212,'
	sightline diff --flamegraph changes.svg a.json b.data >out
	assert_has changes.svg ">leaf \(.*the function's self \+400\).*\"hsl\(4,"
	assert_refuses 1 "needs the later run's stacks" sightline diff --flamegraph changes.svg b.data a.json
	assert_refuses 2 'a.data is a capture' sightline diff --flamegraph a.data a.json b.data
	assert_refuses 2 'a.json is being read' sightline diff --flamegraph a.json a.json b.data
	assert_refuses 2 'small.c is a source file' sightline diff --flamegraph small.c a.json b.data
}
