# shellcheck shell=bash
# Systems older than the one that runs the tests. make test-systems tries the newer ones.

slow_test_the_source_compiles_against_the_headers_of_linux_5_10() {
	local headers flags
	headers=$(outside linux-5.10-headers)/usr/include
	flags="-fsyntax-only -Werror -H -isystem $headers -isystem $headers/$(gcc -print-multiarch)"
	# shellcheck disable=SC2016 # These are jq's variables.
	jq -j --arg flags "$flags" 'unique_by(.file)[] | .command + " " + $flags + "\u0000"' \
		"$BUILD/compile_commands.json" >commands
	xargs -0 -n 1 -P "$(nproc)" sh -c <commands 2>log || fail "$(grep -A 3 error: log | head -n 40)"
	assert_has log "$headers/linux/perf_event.h"
	# A header that 5.10 lacks would be found among this system's.
	assert_lacks log '^\.+ /usr/include/([^/]+/)?(linux|asm|asm-generic)/'
}
