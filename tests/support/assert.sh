# shellcheck shell=bash
# What every command-line test can use.

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "skipped: $*" >&2
	exit 77
}

need_shared() {
	[ -d "$SHARED/captures" ] || skip "it needs ../shared"
}

need_create_llvm_prof() {
	[[ $(create_llvm_prof 2>&1) != *"support was not enabled"* ]] || skip "this create_llvm_prof was built without LLVM"
}

# root=$(outside NAME): the folder of a set of outside programs; see scripts/outside.
outside() {
	local status=0
	"$SOURCE/scripts/outside" "$1" || status=$?
	[ "$status" != 77 ] || touch "$SKIPPED"
	return "$status"
}

# assert_equal GOT WANTED
assert_equal() {
	[ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got '$1', wanted '$2'"
}

# assert_has FILE PATTERN and assert_lacks FILE PATTERN take extended regular expressions.
assert_has() {
	grep -Eq -- "$2" "$1" || fail "line ${BASH_LINENO[0]}: no '$2' in $1: $(head -c 2000 "$1")"
}

assert_lacks() {
	local status=0
	grep -E -m 3 -- "$2" "$1" >&2 || status=$?
	[ "$status" = 1 ] || fail "line ${BASH_LINENO[0]}: '$2' should not be in $1"
}

# assert_json FILE FILTER [JQ OPTION...]: the jq filter must give true. jq 1.6 also succeeds on an
# empty file, so it must print something too.
assert_json() {
	jq -e "${@:3}" "$2" "$1" | grep . >/dev/null ||
		fail "line ${BASH_LINENO[0]}: '$2' is not true of $1: $(jq -c . "$1" | cut -c -2000)"
}

# assert_exits STATUS COMMAND...: leaves the command's output in the files out and err.
assert_exits() {
	local status=0
	"${@:2}" >out 2>err || status=$?
	[ "$status" = "$1" ] || fail "line ${BASH_LINENO[0]}: exit $status, wanted $1: ${*:2}: $(cat err)"
}

# assert_refuses STATUS PATTERN COMMAND...: it fails with one line, which matches.
assert_refuses() {
	assert_exits "$1" "${@:3}"
	assert_has err "$2"
	[ "$(wc -l <err)" = 1 ] || fail "line ${BASH_LINENO[0]}: more than one line: $(cat err)"
}
