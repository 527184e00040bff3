# shellcheck shell=bash
# Every view and export of a capture gives a function the same weight, and so the same share.

# assert_shares WEIGHT ALL: the text of each view, for by_column().
assert_shares() {
	local share view
	share=$(awk -v weight="$1" -v all="$2" 'BEGIN { printf "%.2f%%", 100 * weight / all }')
	for view in 'report --by function' 'report --total --by cpu --top 0' 'report --callees main --by cpu' \
		calls 'annotate by_column'; do
		# shellcheck disable=SC2086
		sightline $view >out
		assert_has out "$share.*by_column|^by_column.* $share of all"
	done
	sightline report --by line --top 0 >out
	assert_equal "$(awk -v wanted="${share%\%}" '/ in by_column / { sum += $1 }
		END { print (sum - wanted) ^ 2 < 0.001 }' out)" 1
	sightline export --format flamegraph -o flame.svg
	assert_has flame.svg "<title>by_column \($1 .*, $share\)"
}

# assert_weights WEIGHT ALL: JSON and the exports, for by_column() and for the whole.
assert_weights() {
	local both="[$1,$2]"
	local sums='def sums(f): [(map(select(.name == "by_column") | f) | add), (map(f) | add)];'
	sightline report --json --by line --total >answer.json
	assert_equal "$(jq -c "$sums .lines | sums(.self)" answer.json)" "$both"
	assert_equal "$(jq -c "$sums .totals | sums(.self)" answer.json)" "$both"
	sightline report --json --callers by_column >answer.json
	assert_json answer.json "[.callers[].total] == [$1]"
	sightline calls --json --min 0 >answer.json
	assert_equal "$(jq -c "$sums .tree | sums(.self)" answer.json)" "$both"
	sightline annotate --json by_column >answer.json
	assert_json answer.json ".functions[0] | [.self, ([.lines[].self] | add), ([.code[].self] | add)] == [$1, $1, $1]"
	sightline diff --json perf.data perf.data >answer.json
	assert_json answer.json ".before == $2"

	sightline export --format folded -o folded
	assert_equal "[$(awk '/;by_column / { print $NF }' folded),$(sum_of folded)]" "$both"
	sightline export --format html -o page.html
	assert_equal "$(page_cells page.html | jq -c "$sums sums(.self)")" "$both"
	assert_has page.html "^\[\"facts\",\[\"Total\",$2,"
	assert_equal "$(pprof_weights)" "$1 $2"
}

# page_cells PAGE: the weights of its call tree, each with its function's name.
page_cells() {
	grep -E '^\["(functions|nodes|cells)"' "$1" | jq -s '
		def digit: . as $letter | "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" | index($letter);
		def unpack: [scan("[g-z0-9+/]*[A-Za-f]") | reduce (split("") | reverse[] | digit % 32) as $five (0; 32 * . + $five)];
		def line($path): map(select(.[0] == $path))[0][1];
		line("functions") as $functions | (line("nodes") | unpack) as $nodes | line("cells") | unpack |
		[range(0; length; 3) as $at | {name: $functions[4 * $nodes[2 * .[$at] + 1]], self: .[$at + 1]}]'
}

# The heaviest stack's value, and the sum, of the type that pprof shows first.
pprof_weights() {
	local schema=/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto
	sightline export --format pprof -o - | gunzip |
		protoc --proto_path="${schema%/*}" --decode=perftools.profiles.Profile $schema >decoded
	awk 'NR == FNR { if ($1 == "default_sample_type:") wanted = $2; next }
		$1 == "type:" && !column { types++; if (!wanted || $2 == wanted) column = types }
		/^sample / { n = 0 }
		$1 == "value:" && ++n == column { sum += $2; if ($2 > most) most = $2 }
		END { print most, sum }' decoded decoded
}

test_samples_of_different_periods_weigh_the_same_everywhere() {
	local weight all
	sightline record -q --board quad -g -e L1-dcache-load-misses -- "$GUESTS/two_rates"
	sightline report --json >report.json
	# Counting the samples would name the other function.
	assert_json report.json '.events[0].functions | .[0].name == "by_column" and .[1].samples > .[0].samples'
	read -r weight all < <(jq -r '.events[0] | "\(.functions[0].self) \(.count)"' report.json)
	assert_shares "$weight" "$all"
	assert_weights "$weight" "$all"
}

test_samples_outside_every_image_have_a_line_too() {
	printf 'sample 0x1000\nsample 0x2000\n' | forge
	sightline report --json --by line >answer.json
	assert_json answer.json '[.lines[] | [.name, .samples]] == [["[unknown]", 2]]'
}

test_a_table_of_one_event_among_several_names_it() {
	sightline record -q --board quad -g -e instructions,branches -c 100 -- "$GUESTS/requests"
	assert_equal "$(sightline report -e branches --by line --total | grep -c '^Shares of branches:')" 2
	assert_has <(sightline annotate -e branches) 'of all branches$'
	sightline report --json --by line >answer.json 2>err
	assert_json answer.json '.event == "instructions"'
}

test_a_clock_event_weighs_in_time() {
	sightline record -q --board quad -e cpu-clock -c 100000 -- "$GUESTS/two_rates"
	assert_has <(sightline report) 'samples, standing for [0-9.]+ ms$'
	assert_has <(sightline export --format pprof -o - | gunzip | tr -c '[:alpha:]' '\n') '^nanoseconds'
}

test_a_group_that_its_leader_sampled_weighs_as_in_perf() {
	need_perf_events
	perf record -q -o perf.data -e '{cpu-clock,page-faults,task-clock}:uS' -- \
		awk 'BEGIN { for (i = 0; i < 300000; i++) kept[i] = i }' || skip "this kernel cannot read groups in samples"
	perf script -i perf.data -F event,period | awk '{ samples[$2]++; sum[$2] += $1 }
		END { for (event in sum) printf "%s %d %.0f\n", event, samples[event], sum[event] }' | sort >wanted
	assert_has wanted '^page-faults'
	sightline report --json | jq -r '.events[] | "\(.name): \(.samples) \(.count)"' | sort | diff wanted -
	sightline report --json >report.json
	assert_json report.json '.samples == ([.functions[].samples] | add) and .samples < ([.events[].samples] | add)'
}
