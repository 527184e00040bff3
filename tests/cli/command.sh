# shellcheck shell=bash
# The command as a whole.

test_version_is_printed() {
	assert_exits 0 sightline --version
	assert_has out '^sightline [0-9]+\.[0-9]+\.[0-9]+$'
}

test_no_command_is_a_usage_error() {
	assert_exits 2 sightline
	assert_has err '^usage: sightline'
}

test_control_characters_never_reach_the_terminal() {
	assert_refuses 2 'no command .\\x1b\[2J' sightline $'\e[2J'
}

test_output_that_cannot_be_written_is_a_failure() {
	assert_refuses 1 'No space left' sh -c 'sightline --help >/dev/full'
}
