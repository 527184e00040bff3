# shellcheck shell=bash
# stat --only counts the calls of some functions. The trace of the whole run is the judge.

counted() {
	sightline stat --json -o counts.json "$@" -- "$GUESTS/counted_calls"
}

total_in_trace() {
	sightline report --total --json | jq --arg name "$1" '.totals[] | select(.name == $name).total'
}

test_only_counts_calls_through_recursion_in_every_thread() {
	local options work
	sightline trace -q --board quad -- "$GUESTS/counted_calls"
	work=$(total_in_trace work)
	for options in "--board quad" "--board quad --timing off" "--board juno --migrate 3us" "--board quad -A -r 2"; do
		# shellcheck disable=SC2086 # Several words.
		counted $options --only work -e instructions,st_retired
		assert_json counts.json ".only == [\"work\"] and .events[0].count == $work and
			all(.events[]; .state == \"counted\") and (.events[1].count | . >= 40000 and . < 40200)"
	done
	counted --board quad --only work --only thread -e instructions
	assert_json counts.json ".events[0].count == $(total_in_trace thread)"
	counted --board quad --only work --no-inherit -e instructions
	assert_json counts.json ".events[0].count == $work / 4"
}

test_only_keeps_cycles_and_time_to_the_calls() {
	counted --board quad --only work -e cycles,task-clock
	mv counts.json work.json
	counted --board quad --only thread -e cycles,task-clock
	# Half of the rounds are in work().
	jq -s '[range(2) as $i | .[0].events[$i].count / .[1].events[$i].count]' work.json counts.json >shares
	assert_json shares 'all(. > 0.35 and . < 0.65)'
}

test_only_refuses_what_it_cannot_count() {
	assert_refuses 125 'only unused: the program never called it' counted --board quad --only unused
	assert_refuses 125 "did you mean 'work'" counted --board quad --only wrok
	assert_refuses 125 "takes a function's name" counted --board quad --only work:return
	assert_refuses 125 'leave out -a and -C' counted --board quad -a --only work
	assert_refuses 125 'counts more than the program' counted --board quad -e l2cache_0/cycles/ --only work
	assert_refuses 125 'needs a virtual board' sightline stat --board host --only main -- true
	[ ! -e counts.json ]
}
