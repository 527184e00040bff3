# shellcheck shell=bash
# The timeline for Perfetto, as Perfetto's own trace processor loads it.

# timeline SQL [OPTION...]: exports and loads a timeline, which must raise no import error and leave
# no slice open. The file rows gets the column r, on one line. The view "calls" has threads' slices.
timeline() {
	local engine complaints="select name || ' is ' || value as r from stats where severity != 'info' and value
		union all select name || ' never ends' from slice where dur < 0"
	local calls="with calls as (select slice.*, utid, extract_arg(arg_set_id, 'debug.instructions') as instructions
		from slice join (select id, utid from thread_track) as track on track.id = track_id)"
	need_shared
	engine=$(outside perfetto)
	sightline export --format perfetto -o trace.pftrace "${@:2}" 2>err
	node "$SHARED/tools/perfetto-query.js" "$engine" trace.pftrace "${complaints//$'\n'/}" \
		"${calls//$'\n'/} ${1//$'\n'/}" >answers
	assert_lacks answers '^ERR'
	assert_equal "$(awk '/^> / { query++; next } query == 1' answers)" ""
	awk '/^> / { query++; next } query == 2' answers | paste -s -d , >rows
}

slow_test_every_call_is_nested_on_its_thread() {
	traced -- "$GUESTS/requests"
	timeline "select printf('%d %s>%s %d', count(), caller.name, calls.name, calls.instructions) as r
		from calls left join slice as caller on caller.id = calls.parent_id
		group by calls.depth, calls.instructions, calls.name"
	assert_equal "$(cat rows)" "1 >_start 9021,96 _start>serve 7,4 _start>serve 2010,4 serve>slow_path 2002"
	timeline "select name as r from track"
	assert_has rows 'Sightline: modelled time'
}

slow_test_calls_have_the_times_that_sightline_gives_them() {
	traced -- "$GUESTS/requests"
	sightline calls --json slow_path >calls.json
	timeline "select printf('%d %d-%d', tid, ts, ts + dur) as r from calls join thread using (utid)
		where calls.name = 'slow_path' order by dur desc, ts limit 1"
	assert_equal "$(cat rows)" "$(jq -r '.slowest | "\(.tid) \(.start)-\(.end)"' calls.json)"
}

slow_test_threads_and_processes_have_their_names() {
	local names="select printf('%s %d/%s %d', process.name, pid, thread.name, tid) as r
		from thread join process using (upid) where utid in (select utid from calls) order by tid, r"
	forge <<-END
		event first
		comm server pid=7 exec
		$(map_loop three)
		fork parent=7 pid=7 tid=8
		comm worker
		sample 0x1000
		fork parent=7 pid=9
		comm client
		sample 0x1000
		fork parent=7 pid=9
		comm successor
		sample 0x1000
	END
	timeline "$names" --trust
	assert_equal "$(cat rows)" "server 7/worker 8,client 9/client 9,successor 9/successor 9"
}

slow_test_calls_survive_migration_and_gaps_and_those_are_marked() {
	traced --migrate 3us -- "$GUESTS/known_stacks" threads
	timeline "select count(distinct utid) || ' in ' || count(distinct upid) as r from calls join thread using (utid)" \
		--max-calls 3000
	assert_equal "$(cat rows)" "4 in 2"
	traced --board etb --drain 150us -- "$GUESTS/known_stacks" longjmp
	timeline "select distinct name as r from calls where dur = 0"
	assert_has rows 'gap: lost'
	traced --only slow_path -- "$GUESTS/requests"
	timeline "select count() as r from calls where name = 'pause'"
	assert_equal "$(cat rows)" 3
}

slow_test_a_timeline_drops_the_shortest_calls_and_says_so() {
	traced -- "$GUESTS/requests"
	timeline "select count() || ' of ' || instructions as r from calls group by instructions
		union all select name from slice where name like '%leaves out%'" --max-calls 9
	assert_has rows '^4 of 2002,4 of 2010,1 of 9021,the timeline leaves out 96 calls'
	assert_has err 'the timeline leaves out 96 calls shorter than [0-9,]+ ns'
}

slow_test_samples_make_a_timeline_too() {
	sightline record --board quad -e instructions -c 100 -g -- "$GUESTS/requests"
	timeline "select instructions as r from calls where name = 'slow_path'"
	assert_equal "$(cat rows)" 2000,2000,2000,2000
}

slow_test_calls_from_samples_weigh_what_the_report_says() {
	sightline record -q --board quad -g -e L1-dcache-load-misses -- "$GUESTS/two_rates"
	timeline "select sum(extract_arg(arg_set_id, (select key from args where key glob 'debug.L1*'))) as r
		from calls where name = 'by_column'"
	assert_equal "$(cat rows)" "$(sightline report --json | jq '.events[0].functions[0].self')"
}

slow_test_names_stay_text() {
	trace_hostile_program
	timeline "select distinct name as r from calls union all select name from process"
	assert_has rows '</script><!--.*\\x1b\[2J.*,<\\x1b\[2J&">'
}
