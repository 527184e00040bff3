# shellcheck shell=bash
# Generated code: its names, its listings, and what keeps them. tests/guests/jit.c makes it.

# jitted ARGUMENT...: traces the guest, deletes the files that it wrote, and leaves report.json.
jitted() {
	sightline trace -q --board quad -- "$GUESTS/jit" "$@" >written
	xargs rm <written
	sightline report --json >report.json
}

# listing FUNCTION [CAPTURE...]: each instruction's count and mnemonic.
listing() {
	sightline annotate --json "$@" | jq -r '[.functions[].code[] | "\(.self) \(.text | sub("\\s.*"; ""))"] | join(", ")'
}

without_store() {
	SIGHTLINE_STORE=$PWD/empty "$@"
}

test_generated_code_is_named_and_listed_after_its_map_is_gone() {
	jitted map two
	assert_equal "$(counts_of first second)" '3001 501'
	assert_equal "$(listing first)" '1000 nop, 1000 subs, 1000 b.ne, 1 ret'
	sightline annotate first >out 2>err
	assert_has out 'taken 999 of 1,000'
	assert_has out 'no copy of the code here'
	assert_has err 'generated at run time'
	sightline export --format html -o page.html
	assert_has page.html 'subs'
}

test_files_that_are_deleted_before_the_recording_ends_are_kept_too() {
	local files
	for files in map dump; do
		traced -- "$GUESTS/jit" $files tidy
		assert_equal "$(counts_of first second)" '3001 501'
		[ ! -e "$(cat out)" ]
	done
}

test_an_apc_capture_keeps_the_files_too() {
	local files
	for files in map dump; do
		sightline record -q --board quad -e instructions -c 100 -o c.apc -- "$GUESTS/jit" $files two >written
		xargs rm <written
		sightline report --json c.apc >report.json
		assert_equal "$(of_function first samples)" 30
	done
}

test_a_link_in_the_place_of_the_map_is_not_copied() {
	echo '1 ffffffffffff secret' >private
	traced -- "$GUESTS/jit" link "$PWD/private"
	xargs rm <out
	sightline report --json >report.json
	assert_equal "$(counts_of secret)" 0
	assert_lacks <(sightline dump) jit-map
}

test_a_jitdump_file_also_has_the_code_that_never_ran() {
	local files
	mkdir -p some/where
	for files in dump both; do
		jitted $files two "$PWD/some/where"
		assert_equal "$(counts_of first second)" '3001 501'
		assert_equal "$(listing first)" '1000 nop, 1000 subs, 1000 b.ne, 1 ret, 0 brk'
	done
}

test_functions_that_reuse_an_address_have_their_own_names_counts_and_code() {
	local files
	for files in map dump; do
		jitted $files reuse
		assert_equal "$(counts_of idle first second third)" '0 3001 501 21'
		assert_has <(listing first) '^1000 nop, 1000 subs, 1000 b.ne, 1 ret'
		assert_has <(listing third) '^10 subs, 10 b.ne, 1 ret'
		assert_equal "$(sightline export --format folded -o - | sed -n 's/.*;main;.*run;//p' | sort | xargs)" \
			'first 3001 second 501 third 21'
		assert_equal "$(sightline calls --json first | jq .calls)" 1
		jitted $files share
		assert_equal "$(counts_of first second)" '3001 301'
		assert_has <(listing second) '^100 mov, 100 subs, 100 b.ne, 1 ret'
	done
}

test_an_instruction_that_was_rewritten_in_place_says_so() {
	jitted map patch
	assert_equal "$(counts_of first)" 3302
	sightline annotate --asm first >out
	assert_has out '1,100 .*(nop .*rewritten.* mov|mov .*rewritten.* nop)'
}

test_a_child_has_its_parents_functions_and_its_own() {
	jitted map fork
	assert_equal "$(counts_of first second third)" '3001 501 21'
	assert_has <(listing second) '^100 nop'
}

test_a_bundle_and_a_profile_hold_the_names_and_the_code() {
	local files format wanted
	for files in map dump; do
		jitted $files reuse
		wanted=$(listing second)
		for format in bundle profile; do
			sightline export --format $format -o $format 2>err
			without_store sightline report --json $format >report.json
			assert_equal "$(counts_of first second third)" '3001 501 21'
			assert_equal "$(without_store listing second $format)" "$wanted"
		done
	done
}

test_the_map_of_a_later_process_with_the_same_id_is_not_believed() {
	sightline trace -q --board quad -- "$GUESTS/jit" map two >written
	mv "$(cat written)" .
	echo '0 1 later' >>perf-*.map
	without_store sightline report --json --sysroot . >report.json
	assert_equal "$(counts_of first)" 3001
	sed -i s/first/other/ perf-*.map
	without_store sightline report --json --sysroot . >report.json 2>err
	assert_equal "$(counts_of first other)" '0 0'
	assert_has err 'perf-[0-9]+.map, as it was recorded, is neither in the image store'
}

# bytes SIZE NUMBER...: each in little-endian order.
bytes() {
	local number i
	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf %b "\\x$(printf %02x $((number >> 8 * i & 255)))"
		done
	done
}

# load NAME ADDRESS INDEX INSTRUCTION...
load() {
	bytes 4 0 $((56 + ${#1} + 1 + 4 * ($# - 3)))
	bytes 8 1 0 "$2" "$2" $((4 * ($# - 3))) "$3"
	printf '%s\0' "$1"
	bytes 4 "${@:4}"
}

# As perf records on a real machine: the capture has no code, and only names the file.
test_trace_of_generated_code_is_decoded_from_a_jitdump_file() {
	{
		bytes 4 0x4a695444 1 40 183 0 4194399 0 0 0 0
		load spin 0x1000 7 0xd503201f 0x17ffffff
		bytes 4 9 24 0 0 0 0
		bytes 4 1 64
		bytes 8 2 0 0x1100 0x1000 0x1100 8 7
		load cut 0x1200 8 0xd503201f 0x17ffffff | head -c -3
	} >jit-4194399.dump
	forged <<-END
		tracer
		mmap $PWD/jit-4194399.dump at=0x9000 pid=4194399
		mmap //anon at=0x1000
		mmap //anon at=0x1000
		trace sync tid:4194399 go:0x1000 EEE x:04 go:0x1100 E x:04 go:0x1200 E
	END
	assert_counts 'spin=2 spin=6'
	assert_json report.json '.gaps.no_image == 1'
	assert_equal "$(listing spin 2>err)" '3 nop, 3 b, 1 nop, 1 b'
}

test_the_files_of_a_real_jit_name_and_list_its_functions() {
	local flag
	command -v node >/dev/null || skip "it needs node"
	echo 'function busy(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
		for (let i = 0; i < 3000; i++) busy(100000); console.log(process.pid);' >busy.js
	for flag in --perf-basic-prof --perf-prof; do
		sightline record -q --board host -e cpu-clock:u -- node $flag busy.js >pid 2>err || skip "$(cat err)"
		rm -f "/tmp/perf-$(cat pid).map" jit-*.dump
		sightline report --json >report.json
		assert_json report.json '.functions[0].name | test("busy")'
	done
	sightline annotate --json >listing.json
	assert_json listing.json '.functions[0] | .self > 0 and (.code | map(.self) | add) == .self'
}
