# shellcheck shell=bash
# Event lists and filters as people type and paste them: read as they are meant, or refused with why.

NO_BREAK=$'\xc2\xa0'

test_blanks_in_an_event_list_mean_nothing() {
	local list
	for list in ' { cycles , instructions } : u ' "cycles: u,${NO_BREAK}instructions :u$NO_BREAK"; do
		sightline stat --board etb -x , -o counts -e "$list" -- "$GUESTS/branches"
		assert_equal "$(grep -cE '^[1-9][0-9]*,,(cycles|instructions)' counts)" 2
	done
	for list in 'cycles instructions' 'cycles;instructions'; do
		assert_refuses 125 'put commas between events' sightline stat --board etb -e "$list" -- "$GUESTS/branches"
	done
}

test_a_filter_is_read_with_any_blanks_and_a_size_with_its_unit() {
	local filter trace=(sightline trace --board etb --filter)
	install "$SOURCE/tests/stored/snapshot-1/0-count" count
	for filter in "filter${NO_BREAK}_start," " filter 0x4000d4 /${NO_BREAK}1K"; do
		"${trace[@]}" "$filter" -- ./count
		sightline report --json >report.json
		assert_json report.json '.instructions == 2005'
	done
	assert_refuses 125 "'4000d4' is not an address" "${trace[@]}" 4000d4/16 -- ./count
	assert_refuses 125 'not an address.* for a range' "${trace[@]}" 0x4000d4-0x4000e4 -- ./count
}
