# shellcheck shell=bash
# Source lines and inline stacks, judged by binutils.

# agrees_with_addr2line FILE [DEBUG-FILE]. It repeats a row's discriminator for the callers.
agrees_with_addr2line() {
	"$TOOLS/source-frames" "$@" >ours
	grep '^0x' ours | aarch64-linux-gnu-addr2line -a -f -i -e "${2:-$1}" |
		awk '/^0x/ { line = 0 } ++line > 3 { sub(/ \(discriminator.*/, "") } 1' >theirs
	diff ours theirs
	assert_has ours '^innermost$'
}

test_inline_stacks_agree_with_addr2line_in_dwarf_4_and_5() {
	cp "$SOURCE/tests/guests/inlined.c" .
	for flags in -O{2,0}\ -gdwarf-{4,5}; do
		# shellcheck disable=SC2086
		aarch64-linux-gnu-gcc $flags inlined.c -o program
		agrees_with_addr2line program
	done
	assert_has ours "^$PWD/inlined.c:[0-9]+ \(discriminator"
}

test_compressed_separate_and_split_debug_information_read_the_same() {
	"$TOOLS/source-frames" "$GUESTS/inlined" >plain
	aarch64-linux-gnu-strip -o stripped "$GUESTS/inlined"
	for method in zlib zlib-gnu zstd; do
		aarch64-linux-gnu-objcopy --only-keep-debug --compress-debug-sections=$method \
			"$GUESTS/inlined" debug
		"$TOOLS/source-frames" stripped debug | diff plain -
	done
	aarch64-linux-gnu-gcc -O2 -g -gsplit-dwarf "$SOURCE/tests/guests/inlined.c" -o split
	"$TOOLS/source-frames" split | diff plain -
}

test_missing_debug_information_is_named_with_the_way_out() {
	aarch64-linux-gnu-strip -o stripped "$GUESTS/inlined"
	assert_refuses 1 'stripped has no debug information; build it with -g' \
		"$TOOLS/source-frames" stripped
}

test_a_fifo_in_place_of_a_part_of_the_debug_information_is_not_opened() {
	local place
	mkdir built
	(cd built && aarch64-linux-gnu-gcc -g -gsplit-dwarf "$SOURCE/tests/guests/covered.c" -o ../program)
	for place in program-covered.dwo program.dwp; do
		rm -f ./*.dwo
		mkfifo $place
		timeout 60 "$TOOLS/source-frames" program >frames
		assert_has frames 'covered.c:[0-9]+'
	done
	printf 'shared.debug\0%020d' 0 >altlink
	aarch64-linux-gnu-objcopy --add-section .gnu_debugaltlink=altlink "$GUESTS/inlined" linked
	rm program.dwp
	mkfifo shared.debug
	timeout 60 "$TOOLS/source-frames" linked >frames
	assert_has frames 'inlined.c:[0-9]+'
}
