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

test_an_option_must_be_spelt_out() {
	assert_refuses 2 'unknown option --sys; did you mean --sysroot' sightline report --sys .
	assert_refuses 2 'unknown option --sys; did you mean --sysroot' sightline report perf.data --sys=.
	assert_refuses 2 'unknown option --str; did you mean --strict' sightline report --str
	assert_refuses 1 'no capture absent' sightline report absent --sysroot . --top=1 --strict
}

test_help_fits_a_terminal() {
	local command
	sightline --help >all
	for command in $(sightline --help | awk '/^  [a-z]/ { print $1 }'); do
		sightline "$command" --help >>all
	done
	assert_has all '^usage: sightline dump'
	assert_lacks all '^.{81}'
}

# Each line is a command and one of its options, followed by = if that takes a value.
test_released_options_stay_and_new_ones_are_recorded() {
	local recorded=$SOURCE/tests/stored/options.txt command name option
	while read -ra command; do
		option=${command[-1]}
		unset 'command[-1]'
		case $option in
		*=) assert_has <(sightline "${command[@]}" "${option%=}" 2>&1) 'needs a value' ;;
		*) sightline "${command[@]}" "$option" --help >/dev/null ;;
		esac
	done <"$recorded"
	for name in $(sightline --help | awk '/^  [a-z]/ { print $1 }'); do
		for option in $(sightline "$name" --help | grep -oP '^  \K-.(?=,)|^.{6}\K--[a-z-]+'); do
			assert_has "$recorded" "^$name( [a-z]+)? $option=?$"
		done
	done
}

test_a_missing_library_points_to_sysroot() {
	local command
	echo 'int main(void) { return 0; }' >main.c
	aarch64-linux-gnu-gcc -shared -o libgone.so -x c /dev/null
	aarch64-linux-gnu-gcc -o program main.c -Wl,--no-as-needed -L. -lgone
	for command in trace stat record; do
		assert_exits 127 sightline "$command" --board quad -- ./program
		assert_has err 'library was not found.*--sysroot'
	done
}
