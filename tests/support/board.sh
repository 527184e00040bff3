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

# The QEMU that the board runs. Unlike the PATH's, it is sure to load plugins.
board_qemu() {
	sightline doctor --board quad --json | jq -er .qemu
}

# For a test that changes user, as another user may not be able to reach our cache.
lend_cached_qemu() {
	[ "$SIGHTLINE_CACHE" != "$HOME/lent" ] && [ -e "$SIGHTLINE_CACHE/qemu-aarch64" ] || return 0
	install -D -t "$HOME/lent" "$SIGHTLINE_CACHE/qemu-aarch64"
	SIGHTLINE_CACHE=$HOME/lent
}

# use_qemu_version VERSION: the rest of the test runs the board under that release of QEMU.
use_qemu_version() {
	SIGHTLINE_QEMU=$(outside "qemu-user-$1")/bin/qemu-execve-aarch64
	export SIGHTLINE_QEMU
	sightline doctor --board quad | grep -F "under QEMU $1,"
}
