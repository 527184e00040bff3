# shellcheck shell=bash
# Recording SPE on the board, with perf and stat as the judges.

# spe_fields FIELD...: a line for each record of perf.data, with those fields, or - where it has none.
spe_fields() {
	sightline dump | awk -v wanted="$*" 'BEGIN { n = split(wanted, names) } $1 == "SPE" {
		delete has
		for (i = 2; i <= NF; i++) if (split($i, pair, "=") == 2) has[pair[1]] = pair[2]
		for (i = 1; i <= n; i++) printf "%s%s", names[i] in has ? has[names[i]] : "-", i < n ? " " : "\n"
	}'
}

# estimate EVENT: its samples in report.json, times the period.
estimate() {
	jq --arg name "$1" '[.events[] | select(.name | startswith($name)) | .count] | add // 0' report.json
}

large_counts_and_sum() {
	awk '{ sum += $1 } $1 >= 10 { print $1 } END { print "sum", sum }' "$1" | sort
}

# assert_perf_agrees PERF...: on the records, and on each function's samples of every event.
assert_perf_agrees() {
	local event
	"$@" script -f --itrace=i1ifmtb -F event,ip,sym >listed 2>perf.err
	assert_equal "$("$@" report -f -D 2>/dev/null | grep -c ' PC 0x')" "$(jq .samples report.json)"
	for event in instructions l1d-miss llc-miss tlb-miss branch-miss; do
		# Newer perfs give all branches in its place.
		[[ $event != branch-miss || $1 == perf ]] || continue
		awk -v event="$event:" '$1 == event { n[$3]++ } END { for (f in n) print n[f], f }' listed >theirs
		jq -r --arg event "${event/instructions/arm_spe//}" '.events[] | select(.name == $event) |
			.functions[] | "\(.samples) \(.name)"' report.json >ours
		# The two may name libc's functions differently, and divide its stubs differently.
		diff <(large_counts_and_sum ours) <(large_counts_and_sum theirs) || fail "the samples of $event differ"
		diff <(grep -E ' (memory|speculation|divide)$' ours | sort) <(grep -E ' (memory|speculation|divide)$' theirs | sort)
		[ -s ours ] || [ $event = tlb-miss ]
	done
}

test_perf_finds_the_same_records_and_misses_in_each_function() {
	sampled perf.data -e arm_spe// -c 256 -- "$GUESTS/bottlenecks" memory speculation divide
	assert_json report.json '.complete and .samples > 1500'
	assert_perf_agrees perf
}

slow_test_a_current_perf_does_too_and_names_the_same_sources() {
	local current board
	current=$(outside current)
	for board in quad armv9; do
		sampled perf.data --board $board -e arm_spe// -c 256 -- "$GUESTS/bottlenecks" memory speculation divide
		assert_perf_agrees "$current/run" perf
		"$current/run" perf script -f --itrace=M -F data_src >sources 2>perf.err
		assert_equal "$(grep -c 'RAM hit' sources)" "$(spe_fields source | grep -cx 14)"
	done
}

test_samples_times_the_period_are_the_counts_of_stat() {
	local run=("$GUESTS/bottlenecks" memory speculation memory speculation) pair
	sampled perf.data -e arm_spe_0/period=256/ -- "${run[@]}"
	sightline stat --board quad --json -e instructions,l1d_cache_refill,br_mis_pred_retired -- "${run[@]}" >counts.json
	assert_near "$(estimate arm_spe)" "$(jq '.events[0].count' counts.json)" 0.1
	# Each has over 150 samples, so this is four standard deviations.
	for pair in l1d-miss:1 branch-miss:2; do
		assert_near "$(estimate "${pair%:*}")" "$(jq ".events[${pair#*:}].count" counts.json)" 33
	done
}

test_a_loads_source_and_latency_are_those_of_the_level_that_holds_its_data() {
	local walk bytes source least most
	for walk in 16384:0:4:5 262144:8:11:20 4194304:11:55:150; do
		IFS=: read -r bytes source least most <<<"$walk"
		sampled perf.data -d -c 256 -- "$GUESTS/memory_walk" chase "$bytes" 64 $((8388608 / bytes))
		spe_fields source total_latency issue_latency translation_latency |
			awk '$1 != "-" { print $1, $2 - $3 - $4 }' | tail -n 300 >loads
		awk -v source="$source" -v least="$least" -v most="$most" '
			{ n += $1 == source && $2 >= least && $2 <= most } END { exit n < 0.8 * NR || NR < 300 }' loads ||
			fail "$bytes bytes: $(sort loads | uniq -c | sort -rn | head -n 5)"
	done
}

test_a_line_that_processes_share_has_one_physical_address_and_comes_from_a_peer() {
	local sharing
	for sharing in shared:1 private:2; do
		sampled perf.data -d -c 256 -- "$GUESTS/neighbours" "${sharing%:*}" 0
		spe_fields load physical_address source | grep '^0x6 ' >atomics
		assert_equal "$(cut -d ' ' -f 2 atomics | sort | uniq -c | awk '$1 > 100' | wc -l)" "${sharing#*:}"
	done
	assert_equal "$(grep -c ' 9$' atomics)" 0
	sampled perf.data -d -c 256 -- "$GUESTS/neighbours" threads 8
	perf script -f --itrace=M -F data_src 2>perf.err >sources
	assert_equal "$(grep -c 'SNP Peer' sources)" "$(spe_fields source | grep -cx 9)"
	perf c2c report -f --stdio -d peer >lines 2>perf.err
	assert_has lines 'Total Shared Cache Lines +: +[1-9]'
}

test_filters_keep_just_the_records_that_they_name() {
	local run=(-c 256 -- "$GUESTS/bottlenecks" memory speculation) filter fields='pc load store branch events total_latency'
	sampled perf.data -e arm_spe// "${run[@]}"
	spe_fields "$fields" >all
	# shellcheck disable=SC2016 # For awk.
	for filter in 'load_filter=1 $2!="-"' 'store_filter=1,branch_filter=1 $3$4!="--"||$2=="0x6"' \
		'event_filter=0x80 /branch-miss/' 'inv_event_filter=0x48 !/not-taken|l1d-miss/' 'min_latency=100 $6>=100'; do
		sampled perf.data -e "arm_spe/${filter% *}/" "${run[@]}"
		spe_fields "$fields" >kept
		awk "${filter#* }" kept | cmp - kept
		assert_near "$(wc -l <kept)" "$(awk "${filter#* }" all | wc -l)" 50
		(($(wc -l <kept) > 30))
	done
}

test_jitter_keeps_samples_out_of_step_with_a_loop() {
	local run=(-c 256 -- "$GUESTS/memory_walk" chase 4096 64 2000)
	sampled perf.data -e arm_spe/jitter=0/ "${run[@]}"
	assert_equal "$(spe_fields pc | sort | uniq -c | awk '$1 > 100' | wc -l)" 1
	sampled perf.data -e arm_spe "${run[@]}"
	spe_fields pc | sort | uniq -c | awk '$1 > 100' >hot
	assert_equal "$(wc -l <hot)" 4
}

test_the_smallest_buffer_loses_no_record_of_any_thread() {
	local scope
	for scope in --migrate=50us -a; do
		sampled perf.data -e arm_spe// -c 256 -m 128,2 $scope -- "$GUESTS/neighbours" threads 64
		assert_json report.json '.complete and .collisions + .truncations == 0'
		# Each thread leaves part of a period on each CPU.
		assert_near "$(estimate arm_spe)" "$(instructions_run)" 0.2
		sightline report --by thread --json >threads.json
		assert_json threads.json '[.events[0].threads[] | select(.samples > 2000)] | length == 2'
	done
}

test_other_events_are_sampled_beside_spe() {
	sampled perf.data -d -g -e instructions -c 1024 -- "$GUESTS/bottlenecks" memory
	assert_json report.json '[.events[] | select(.name | test("^arm_spe|^instructions")) | .functions[] |
		select(.name == "memory" and .samples > 5)] | length == 2'
}

test_what_spe_cannot_do_is_refused_with_a_way_out() {
	local program=(-- "$GUESTS/exit0") record=(sightline record --board quad)
	assert_refuses 125 'juno has no SPE; use --board quad' sightline record --board juno -d "${program[@]}"
	assert_refuses 125 'leave out --timing off' "${record[@]}" --timing off -d "${program[@]}"
	assert_refuses 125 'period with -c' "${record[@]}" -e arm_spe// -F 100 "${program[@]}"
	assert_refuses 125 'no call stacks' "${record[@]}" -e arm_spe// -g "${program[@]}"
	assert_refuses 125 'record into perf.data' "${record[@]}" -e arm_spe// -o run.apc "${program[@]}"
	assert_refuses 125 'name arm_spe once' "${record[@]}" -e arm_spe//,arm_spe_0// "${program[@]}"
	assert_refuses 125 'keep to the bits 0x3fe' "${record[@]}" -e arm_spe/event_filter=1/ "${program[@]}"
	assert_refuses 125 "use 'sightline record'" sightline trace --board quad -e arm_spe// "${program[@]}"
	assert_refuses 125 "use 'sightline record'" sightline stat --board quad -e arm_spe// "${program[@]}"
}
