# shellcheck shell=bash
# stat on the host's own kernel.

# perf_count FILE EVENT
perf_count() {
	awk -F, -v event="$2" 'index($3, event) == 1 { print $1 }' "$1"
}

# perf watches the inner command, and Sightline both, so the two see the very same run.
test_software_events_agree_with_perf_stat() {
	local work=(awk 'BEGIN { for (i = 0; i < 1500000; i++) kept[i] = i }')
	need_perf_events
	perf stat -x, -o perf.csv -e page-faults -- "${work[@]}"
	stat_json --board host -e page-faults -- "${work[@]}"
	assert_near "$(count_of 0)" "$(perf_count perf.csv page-faults)" 2
	assert_json stat.json '.source == "host" and (.events[0].modelled | not)'

	perf stat -x, -o perf.csv -e task-clock -- \
		sightline stat --json -o stat.json -e task-clock -- "${work[@]}"
	assert_near "$(count_of 0) / 1e6" "$(perf_count perf.csv task-clock)" 25
}

test_the_default_set_works_on_any_host() {
	need_perf_events
	assert_exits 0 sightline stat -- ls /
	assert_has out '^usr$'
	assert_has err '[0-9] msec +task-clock +# +[0-9.]+ CPUs utilized'
	assert_has err '([1-9][0-9,]*|<not supported>|<not counted>) +instructions'
	assert_lacks err 'modelled|exact'
}

test_per_cpu_counts_add_up_and_are_not_scaled() {
	need_perf_events
	stat_json --per-cpu -e page-faults -- sh -c 'ls & ls; wait'
	assert_json stat.json '.events[0].count == ([.cpus[].events[0].count] | add)'
	assert_json stat.json '.events[0].state == "counted"'
}

test_repeats_show_their_spread_and_each_reads_the_whole_input() {
	need_perf_events
	echo hello >input
	assert_exits 0 sightline stat -r 3 -e task-clock -- cat <input
	assert_equal "$(grep -c hello out)" 3
	assert_has err 'task-clock .*\(\+- [0-9.]+%\)'
	echo hello | assert_exits 0 sightline stat -r 2 -e task-clock -- cat
	assert_has err 'standard input is a pipe'
}

test_a_running_process_can_be_watched() {
	need_perf_events
	sh -c 'while :; do :; done' &
	local pid=$! status=0
	sightline stat -p $pid --json -o stat.json -e task-clock -- sleep 0.3 || status=$?
	kill $pid
	assert_equal $status 0
	assert_json stat.json '.events[0].count > 0'
}

test_a_killed_program_still_has_its_counts() {
	need_perf_events
	# shellcheck disable=SC2016
	assert_exits 139 sightline stat --json -e page-faults -- sh -c 'kill -SEGV $$'
	assert_json out '.events[0].count > 0'
}

test_a_failure_leaves_no_file_behind() {
	assert_refuses 125 nonesuch sightline stat --json -o stat.json -e task-clock -- ./nonesuch
	[ ! -e stat.json ] || fail "stat.json was written"
	assert_refuses 125 'cannot write' sightline stat -o no/such/folder -- touch ran
	[ ! -e ran ] || fail "the program ran"
}

test_bad_options_are_explained() {
	assert_refuses 125 'not off, multiplex or rerun' sightline stat --on-conflict later -- true
	assert_refuses 125 'not between 1 and' sightline stat -r 0 -- true
	assert_refuses 125 'not between 1us' sightline stat -I 0 -- true
	assert_refuses 125 'single run' sightline stat -I 10 -r 2 -- true
	assert_refuses 125 'choose one' sightline stat --per-cpu --per-cluster -- true
	assert_refuses 125 'nothing to run' sightline stat
}

test_names_stay_text_in_every_output() {
	need_perf_events
	assert_exits 0 sightline stat -e $'task-clock/name=\e[2J\xff/' -- true $'\e[2J'
	assert_lacks err $'\e'
	stat_json -e $'task-clock/name=a\xff/' -- true
	assert_json stat.json '.events[0].name == "a\\xff"'
}

test_list_shows_the_hosts_events() {
	need_perf_events
	assert_exits 0 sightline list
	assert_has out '^  page-faults or faults$'
}
