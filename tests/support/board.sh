# shellcheck shell=bash
# For tests that run programs on the virtual board.

# traced [OPTION...] -- PROGRAM...: traces it into perf.data, on quad unless an option says
# otherwise, and leaves its output in out and err, and the report in report.json.
traced() {
	assert_exits "${STATUS:-0}" sightline trace --board quad "$@"
	sightline report --json >report.json
}

# The instructions that report.json gives a function.
instructions_in() {
	jq --arg name "$1" '[.functions[] | select(.name == $name) | .instructions] | add // 0' report.json
}

assert_nothing_lost() {
	assert_json report.json '.gaps | add == 0'
}

# symbol_address PROGRAM NAME, as dump --ranges prints addresses.
symbol_address() {
	aarch64-linux-gnu-nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print $1 }'
}

# Makes the rest of the test use QEMU 10.
use_qemu10() {
	SIGHTLINE_QEMU=$(outside qemu10)/bin/qemu-execve-aarch64
	export SIGHTLINE_QEMU
}
