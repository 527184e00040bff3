# shellcheck shell=bash
# Writing and reading Streamline's APC captures.

# What must not depend on the format. Thread IDs are the host's, so they differ between runs.
essence() {
	jq '{source, samples, functions, cpus, events: [.events[] | {name, samples, count, functions}],
		threads: [.threads[] | {name, samples}]}' report.json
}

test_a_run_reports_the_same_in_every_format() {
	local run=(-g -e 'instructions,branches' -c 499 --migrate 10us -- "$GUESTS/stacks" 100)
	sampled perf.data "${run[@]}"
	essence >wanted
	jq .images report.json >images
	for protocol in 8 780 950; do
		sampled c.apc --apc-protocol $protocol "${run[@]}"
		assert_has err "APC protocol $protocol"
		assert_has c.apc/captured.xml "protocol=\"$protocol\""
		essence | diff - wanted
	done
	jq .images report.json | diff - images
}

test_protocol_8_follows_forks_and_execs() {
	sampled c.apc --apc-protocol 8 -e instructions -c 1000 -- "$GUESTS/family" 10000
	assert_near "$(of_function work samples)" 3200 1
	assert_json report.json 'all(.functions[]; .image == "family") and all(.threads[]; .name == "family")'
}

test_gatords_capture_reads_as_it_was_recorded() {
	need_shared
	sightline report --json "$SHARED/captures/apc/page-faults.apc" >report.json
	assert_json report.json '[.events[] | [.name, .samples]] == [["page-faults", 41], ["task-clock", 5]]'
	assert_json report.json '.events[0].count == 41 * 50 and .bytes.damaged == 0'
	assert_equal "$(sightline dump --records "$SHARED/captures/apc/page-faults.apc" | grep -c 'SAMPLE.*callers=')" 41
}

test_buffers_are_committed_at_three_quarters_and_when_their_cpu_goes_offline() {
	sampled c.apc -a -g -e instructions -c 200 --hotplug off:0@1ms -- "$GUESTS/known_counts"
	sightline dump --records c.apc | awk '$2 ~ /^APC_(DATA|OFFLINE)$/ && $3 == "cpu=0" {
		size = substr($4, 6) + 0
		print $2 == "APC_OFFLINE" ? "offline" : size < 96 * 1024 ? "rest" : size < 97 * 1024 ? "full" : size
	}' | uniq | xargs >frames
	assert_equal "$(cat frames)" "full rest offline"
}

has_samples() {
	sightline report --json c.apc 2>/dev/null | jq -e '.functions[0].name == "work"' | grep -q true
}

test_kill_9_leaves_the_samples_so_far_and_a_capture_that_says_it_is_unfinished() {
	local protocol recorder
	mkfifo input
	for protocol in 8 950; do
		rm -rf c.apc
		sightline record --board quad --apc-protocol $protocol -e instructions -c 100000 -o c.apc \
			-- "$GUESTS/unruly" sleepers 3000 <>input >/dev/null &
		recorder=$!
		eventually has_samples
		kill -KILL $recorder
		assert_exits 137 wait $recorder
		assert_exits 3 sightline report --json --strict c.apc
		assert_json out '.cut_short and .samples > 0'
	done
	sampled c.apc -e instructions -c 1000 -- "$GUESTS/known_counts"
	assert_json report.json '.cut_short == false'
}

test_the_summary_comes_first_and_cpus_announce_themselves_with_a_zero() {
	sampled c.apc -C 1 -e instructions -c 1000 --hotplug off:1@200us,on:1@400us -- "$GUESTS/known_counts"
	sightline dump --records c.apc >records
	assert_has <(head -n 1 records) 'APC_SUMMARY protocol=950'
	awk '$3 == "cpu=1" && $2 ~ /LINE|COUNTER/ { print $2 == "APC_COUNTER" ? ($6 == "value=0" ? 0 : "total") : $2 }' records | xargs >story
	assert_has story '^0 APC_ONLINE total APC_OFFLINE 0 APC_ONLINE (0|total)$'
}

test_the_xml_is_well_formed_and_counters_are_unique_whatever_their_names() {
	sampled c.apc -e 'instructions,instructions,branches/name=a<b&c/' -c 1000 -- "$GUESTS/known_counts" $'"\e'
	assert_json report.json '[.events[].name] == ["instructions", "a<b&c"]'
	assert_equal "$(grep -o 'type="Sightline[^"]*"' c.apc/captured.xml | sort -u | wc -l)" 3
	for file in captured counters events; do
		xmllint --noout "c.apc/$file.xml"
	done
}

test_an_earlier_capture_is_kept_and_other_files_are_never_removed() {
	local record=(sightline record --board quad -c 1000 -o c.apc/)
	assert_exits 0 "${record[@]}" -- "$GUESTS/known_counts"
	touch c.apc/notes
	assert_exits 0 "${record[@]}" -- "$GUESTS/known_counts"
	assert_refuses 125 'c.apc.old, which is more than a capture' "${record[@]}" -- "$GUESTS/known_counts"
	assert_refuses 125 'absent' "${record[@]}" -- ./absent
	assert_equal "$(echo c.apc* c.apc.old/notes*)" "c.apc c.apc.old c.apc.old/notes"
}

test_a_protocol_is_checked_before_recording() {
	assert_refuses 125 'choose 950, 780 or 8' sightline record -o c.apc --apc-protocol 23 -- true
	assert_refuses 125 'add -o NAME.apc' sightline record --apc-protocol 8 -- true
	assert_refuses 125 'cannot write' sightline record --board quad -o absent/c.apc -- "$GUESTS/exit42"
}
