# shellcheck shell=bash
# Good inputs for the harnesses of tests/fuzz, made by Sightline and its test tools.

# shellcheck disable=SC2034 # Its users are other files.
PARSERS=(perf bundle profile snapshot apc frames packets spe tree syntax feed elf dwarf unwind go)

# make_inputs PARSER: puts them in a folder of that name, here.
make_inputs() {
	mkdir -p "$1"
	"${1}_inputs"
}

# Two fragments of 4 and 2 rounds of the first loop of loops, some samples, and much else.
busy_script() {
	cat <<-END
		event first
		event second
		tracer
		clock
		comm loops pid=7 exec
		mmap $GUESTS/loops at=0x1000 offset=$((0x$(aarch64-linux-gnu-nm "$GUESTS/loops" | awk '$3 == "three" { print $1 }') - 0x400000))
		switch
		trace sync tid:7 go:0x1000 EEEE
		sample 0x1000 0x1010 period=10
		poke 1f2003d5c0035fd6 at=0x9000
		sample 0x100c event=1
		trace sync tid:7 go:0x1000 EE
		fork parent=7 pid=8
		lost 3
	END
}

# Two tracers that share an ID and trace no thread, a kernel, and trace with holes in it.
rare_script() {
	cat <<-END
		tracer id=0x10 config=0x800 cpu=0
		tracer id=0x10 config=0x800 cpu=1
		hw-id id=0x10 sink=1 cpu=0
		hw-id id=0x10 sink=2 cpu=1
		clock shift=1 mult=3 zero=1
		build-id /module.ko 0123456789abcdef
		mmap [kernel.kallsyms]_text at=0xffff0000 kernel
		mmap /module.ko at=0xfffe0000 kernel
		mmap [vdso] at=0x7000 pid=7
		mmap //anon at=0x1000
		poke 1f2003d5ffffff17 at=0x1000
		switch
		trace sync go:0x1000 ts:20 EEE ts:40 EE ts:90 id=0x10 chunk=16
		switch out
		sample 0xffff0010 0xfffe0010 user 0x1000 kernel
		trace sync sync go:0x1000 EE id=0x10 dropped=16 flags=1 cpu=0
		trace sync go:0x1000 EE raw flags=2
		trace sync go:0x1000 EE id=0x10 unannounced
	END
}

# Two CPUs share a sink, which gives the same trace twice.
shared_sink_script() {
	printf 'tracer config=0x840 cpu=%d\n' 0 1
	busy_script | grep '^clock\|^comm\|^mmap'
	printf 'switch cpu=0\ntrace sync tid:7 go:0x1000 EE ts:%d id=0x10 cpu=1\n' 1 5 5
}

hex() {
	od -An -v -tx1 | tr -d ' \n'
}

# What simpleperf keeps of /a and /b, which are not there: a symbol of each, in its two layouts.
simpleperf_script() {
	cat <<-END
		mmap /a at=0x1000
		mmap /b at=0x2000
		sample 0x1000 0x2004
		feature 128 $({ words 33 && printf '/a\0' && words 2 0 0 1 0 0 8 && printf 'f\0'; } | hex)
		feature 132 $(words 19 | hex)0a022f6218002207080010081a016732020800
		feature 129 $(printf 'event_type_info\0a,1,0\0product_props\0phone\0' | hex)
	END
}

# To follow the records of a pipe: an event that copies stacks, its name and a sample; and kallsyms
# as simpleperf writes it, in parts.
late_records() {
	record 64 1 96 0 0 1 0 0x13007 0 0 0 0x40000 0 0 0 0 0 0 0 0 0 0xe0000000 1 32 0 200 0
	record 78 2 0 200 0 0x61 0
	record 9 200 0 0x1000 0 7 7 99 0 2 0 0x8000 0 0x1004 0 0x8000 0 0x1000 0 16 0 0 0 0x1008 0 16 0
	record 32772 32769 0 8 0x54203031 0x0a6120
	record 32773
}

# joined FILE...: a folder's files, as one input.
joined() {
	local file
	cat "$1"
	for file in "${@:2}"; do
		printf '\n====\n'
		cat "$file"
	done
}

# sink_of BOARD: the start of what its sink holds after a short program.
sink_of() {
	rm -rf sink
	sightline trace --board "$1" -o sink.data -- "$GUESTS/branches" 2>err
	sightline export --trust --format snapshot -o sink sink.data 2>err
	head -q -c 2048 sink/*.bin
}

perf_inputs() {
	local dialect script
	script=$(busy_script)
	for dialect in plain pipe big-endian zstd=81 zstd=83 simpleperf per-thread; do
		"$TOOLS/forge-capture" $dialect <<<"$script" >perf/$dialect
	done
	"$TOOLS/forge-capture" simpleperf zstd=81 <<<"$script" >perf/packed-trace
	simpleperf_script | "$TOOLS/forge-capture" >perf/symbols
	shared_sink_script | "$TOOLS/forge-capture" >perf/shared-sink
	{
		grep '^clock\|^comm\|^mmap\|^switch' <<<"$script"
		printf 'trace raw flags=8 x:%s\n' "${SPE_RECORDS[@]}"
	} | "$TOOLS/forge-capture" spe=2 >perf/spe
	cp "$SOURCE/tests/stored/allocations-1.data" perf/allocations
	late_records | cat perf/pipe - >perf/late
	gzip <perf/plain >perf/gzip
	rare_script | "$TOOLS/forge-capture" header=2 >perf/rare
	rare_script | "$TOOLS/forge-capture" header=0 timeless unfinished >perf/old
	install "$SOURCE/tests/stored/snapshot-1/0-count" count
	rm -f perf/{traced,sampled}
	sightline trace --board etb -o perf/traced -- ./count 2>err
	sightline record --board etb -o perf/sampled -g -e instructions -c 500 -- ./count 2>err
}

bundle_inputs() {
	cp "$SOURCE/tests/stored/bundle-1.tar" bundle/stored
	cp "$SOURCE/tests/stored/bundle-1-crash.tar" bundle/crash
	busy_script | "$TOOLS/forge-capture" >busy.data
	sightline export --trust --format bundle -o bundle/busy busy.data 2>err
}

profile_inputs() {
	busy_script | "$TOOLS/forge-capture" >busy.data
	sightline export --trust --format profile -o profile/busy busy.data 2>err
}

snapshot_inputs() {
	joined "$SOURCE"/tests/stored/snapshot-1/{{snapshot,trace,core_0,tracer_0}.ini,sink_0.bin,0-count} \
		>snapshot/stored
}

apc_inputs() {
	local protocol
	install "$SOURCE/tests/stored/snapshot-1/0-count" count
	for protocol in 8 950; do
		sightline record --board quad -o c.apc --apc-protocol $protocol -g -e instructions -c 500 \
			-- ./count 2>err
		joined c.apc/{captured.xml,0000000000} >apc/$protocol
	done
}

frames_inputs() {
	sink_of etb >frames/etb
	head -c 320 frames/etb >frames/short
}

packets_inputs() {
	sink_of armv9 >packets/trbe
	head -c 300 packets/trbe >packets/short
}

# A load with every packet, a mispredicted branch, and a store with the rarer kinds of header.
SPE_RECORDS=(
	b000100000000000806407000000490052fe07990400980c00b20080000000000000b300900000000000809a0100430e0000710500000000000000
	b00c100000000000804a014282b10010000000000080b404100000000000800001
	20b004100000000000c06507000000490121980100220000000000000000710900000000000000
)

spe_inputs() {
	printf %b "$(printf %s "${SPE_RECORDS[@]}" | sed 's/../\\x&/g')" >spe/three
	cat spe/three{,,,} >spe/twelve
}

tree_inputs() {
	cp "$BUILD"/boards/{etb,armv9,mixed,quad,juno}.dtb tree
}

syntax_inputs() {
	local text count=0
	for text in 'e{cs_etm/aux-action=start-paused,timestamp/u,cycles/period=1000,name=a/}:u,r11' \
		'einst_retired,syscalls:sys_enter_read' tthree:return tsyscall:read tsignal:SIGUSR1 \
		tcycles/period=100/ 'ffilter three, start five @ loops' 'c0-3,8' s1.5MiB d2.5ms; do
		printf %s "$text" >"syntax/$count"
		count=$((count + 1))
	done
}

# Flags that leave out of a program the padding between its segments.
COMPACT=(-nostdlib '-Wl,-z,max-page-size=16,-z,common-page-size=16,-z,norelro')

# tiny OUTPUT COMPILER [FLAG...]
tiny() {
	"${@:2}" -O2 -shared -fPIC "${COMPACT[@]}" -o "$1" "$SOURCE/tests/guests/tiny.cc"
}

elf_inputs() {
	tiny elf/library aarch64-linux-gnu-g++
	aarch64-linux-gnu-strip -o elf/stripped elf/library
	aarch64-linux-gnu-gcc -c -o elf/object "$SOURCE/tests/guests/frames.S"
	cc -O1 -shared -fPIC "${COMPACT[@]}" -o elf/host "$SOURCE/tests/tools/sampled.c"
}

dwarf_inputs() {
	local version
	tiny dwarf/plain aarch64-linux-gnu-g++ -g -ffunction-sections -Wl,--gc-sections
	aarch64-linux-gnu-objcopy --compress-debug-sections=zstd dwarf/plain dwarf/zstd
	if command -v dwz >/dev/null; then
		for version in '' --dwarf-5; do
			tee one <dwarf/plain >two
			dwz $version -m shared one two
			joined one shared >"dwarf/dwz$version"
		done
	fi
	command -v clang llvm-dwp >/dev/null || return 0
	for version in 4 5; do
		clang --target=aarch64-linux-gnu -O2 -fPIC -gdwarf-$version -gsplit-dwarf -c -o split.o \
			"$SOURCE/tests/guests/tiny.cc"
		aarch64-linux-gnu-gcc -shared "${COMPACT[@]}" -o split split.o
		llvm-dwp -o split.dwp split.dwo
		joined split split.dwp >dwarf/dwp$version
	done
	joined split split.dwo >dwarf/dwo
}

unwind_inputs() {
	aarch64-linux-gnu-gcc -static "${COMPACT[@]}" -o unwind/frames "$SOURCE/tests/guests/frames.S"
	tiny unwind/debug aarch64-linux-gnu-g++ -g1 -fno-exceptions -fno-{asynchronous-,}unwind-tables
	cc -O1 -shared -fPIC "${COMPACT[@]}" -o unwind/host "$SOURCE/tests/tools/sampled.c"
}

# go_table OUTPUT [FLAG...]
go_table() {
	aarch64-linux-gnu-gcc -s "${COMPACT[@]}" -o "$1" "${@:2}" "$SOURCE/tests/guests/go_table.S"
}

go_inputs() {
	local release
	for release in 2 16 18 20; do
		go_table go/$release -static -DGO=$release
	done
	go_table go/merged -static-pie -DMERGED -Wl,--no-apply-dynamic-relocs
}

# words NUMBER...: each as 32 bits, little-endian.
words() {
	local word
	for word; do
		printf %b "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24)))"
	done
}

# record TYPE WORD...: one of perf.data.
record() {
	words "$1" $(((4 + 4 * $#) << 16)) "${@:2}"
}

# These write to a feed, in the notation of tests/fuzz/feed.c.

# feed_block ID ADDRESS INSTRUCTION...
feed_block() {
	printf c
	words 0 $((4 * ($# - 2))) "$1" 0 "$2" 0 0 0 0 0 "${@:3}"
}

# feed_event KIND SYSTEM_CALL FEED [WORD...]
feed_event() {
	local fields=("${@:4}" 0 0 0 0 0 0)
	printf e
	words 0 0 $((++stamp)) 0 $(($1 | $2 << 16)) $((-2 - $3)) "${fields[@]:0:6}"
}

# feed_load ADDRESS
feed_load() {
	printf a
	words "$1" 0 0 $((8 << 16))
}

# A mapping of a real file, but with other code: a loop that loads and calls, and a system call.
feed_program() {
	printf c
	words 1 0 0 1 0x1000 0 0x1000 0 0 0
	feed_block 0 0x1000 0xf9400000 0x94000003
	feed_block 1 0x1008 0x54ffffc1
	feed_block 2 0x100c 0xd4000001
	feed_block 3 0x1010 0xf9000000 0xd65f03c0
}

feed_rounds() {
	local address
	for address in 0x8000 0x9000 0xa000; do
		printf '\0'
		feed_load $address
		printf '\3\1'
	done
}

# After the exec that starts it, the program takes a signal, clones, waits, is renamed and ends.
feed_inputs() {
	local call=1 return=2 handler=3 exec=4 name=5 end=6 stamp=0 flags
	for flags in 0x11 0x10f00; do
		{
			feed_event $exec 0 1
			printf 'f\1'
			feed_program
			feed_rounds
			feed_event $handler 0 0 10
			printf '\2'
			feed_event $call 139 0
			feed_event $return 139 0 -513 -1
			printf '\2'
			feed_event $call 220 2 $flags
			feed_event $return 220 0 2
			printf 'f\2'
			feed_rounds
			printf 'f\1\3\2'
			feed_event $call 98 0
			feed_event $return 98 0
			feed_event $name 0 0 0x61
			feed_event $end 0 0
		} >feed/$flags
	done
}
