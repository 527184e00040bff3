# shellcheck shell=bash
# What perf's users type works, or is refused with the way out.

test_no_inherit_leaves_out_threads_and_children() {
	local run=(--board quad -- "$GUESTS/family" 5000)
	stat_json -e instructions "${run[@]}"
	assert_json stat.json '.events[0].count > 8 * 20 * 10001'
	stat_json -i -e instructions "${run[@]}"
	assert_json stat.json '.events[0].count | . > 0 and . < 2 * 20 * 10001'
	sightline record -i -c 1000 "${run[@]}"
	assert_json <(sightline report --json) '.threads | length == 1'
	sightline trace --no-inherit "${run[@]}"
	assert_json <(sightline report --json) '.threads | length == 1'
}

test_quiet_says_only_what_went_wrong() {
	assert_exits 0 sightline trace -q --board quad -- "$GUESTS/requests"
	assert_equal "$(cat err)" ''
	assert_exits 0 sightline record -q -c 100 --board quad -- "$GUESTS/requests"
	assert_equal "$(cat err)" ''
	assert_refuses 0 'no sample was taken' sightline record -q -c 100000000 --board quad -- "$GUESTS/requests"
}

test_the_highest_frequency_is_the_kernels_limit() {
	assert_exits 0 sightline record -F max --max-sample-rate 20000 --board quad -- "$GUESTS/known_counts"
	assert_lacks err 'all that the kernel allows'
	assert_has <(perf evlist -F) 'sample_freq=20000$'
	sightline record -F max --board quad -- "$GUESTS/known_counts"
	assert_has <(perf evlist -F) 'sample_freq=100000$'
}

test_wildcards_match_tracepoints_and_pmus() {
	stat_json --board quad -e 'syscalls:sys_enter_exit*:u,l2cache_*/cycles/' -- "$GUESTS/exit0"
	assert_json stat.json '[.events[].name] | sort ==
		["l2cache_*/cycles/", "syscalls:sys_enter_exit:u", "syscalls:sys_enter_exit_group:u"]'
	assert_json stat.json '([.events[0, 1].count] | add) == 1 and .events[2].count > 0'
	assert_refuses 125 "no event 'syscalls:zz\\*'" sightline stat --board quad -e 'syscalls:zz*' -- "$GUESTS/exit0"
}

test_options_that_ask_for_what_is_done_anyway_change_nothing() {
	sightline trace -T -N --board quad -- "$GUESTS/requests"
	sightline report >plain
	sightline report --stdio --no-children -n -f -i perf.data | diff plain -
	sightline annotate serve >plain
	sightline annotate --stdio -s serve | diff plain -
}

test_diff_compares_with_the_capture_before() {
	sightline trace --board quad -- "$GUESTS/exit0"
	sightline trace --board quad -- "$GUESTS/requests"
	sightline diff --json perf.data.old perf.data >named.json
	assert_json named.json '.before < .after and .modelled'
	diff named.json <(sightline diff --json)
}

test_the_rest_is_refused_with_the_way_out() {
	local program=(--board quad -- "$GUESTS/exit0")
	assert_refuses 125 "perf's --per-socket is not taken; use --per-cpu" sightline stat --per-socket "${program[@]}"
	assert_refuses 125 "perf's --branch-any is not taken.*perf-brstack" sightline trace --branch-any "${program[@]}"
	assert_refuses 125 "perf's modifier S" sightline record -e '{cycles,instructions}:S' "${program[@]}"
	assert_refuses 125 "perf's duration_time.*elapsed" sightline stat -e duration_time "${program[@]}"
	assert_refuses 125 "use 'sightline trace'" sightline stat -e cs_etm//u "${program[@]}"
	assert_refuses 2 "perf's --itrace is not taken" sightline report --itrace=i1000i
	assert_refuses 2 "no command 'inject'; use 'sightline export'" sightline inject
}

# Linux first refuses such a user the kernel's share, whether or not it has the event.
test_an_ordinary_user_counts_the_default_events_on_the_host() {
	local user=()
	if [ "$(id -u)" = 0 ]; then
		user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	fi
	export LSAN_OPTIONS=detect_leaks=0 # That user may not be able to read the suppressions.
	cp "$BUILD/sightline" .
	chmod a+rx .
	"${user[@]}" perf stat -e task-clock:u -o /dev/null -- true 2>/dev/null || skip "perf events are not allowed here"
	assert_exits 0 "${user[@]}" ./sightline stat --json -- true
	assert_json out '.events[0] | .name == "task-clock" and .count > 0'
}
