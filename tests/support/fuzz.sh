# shellcheck shell=bash
# Good inputs for the harnesses of tests/fuzz, made by Sightline and its test tools.

# shellcheck disable=SC2034 # Its users are other files.
PARSERS=(perf bundle profile snapshot apc frames packets tree syntax feed)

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
	sightline export --format snapshot -o sink sink.data 2>err
	head -q -c 2048 sink/*.bin
}

perf_inputs() {
	local dialect script
	script=$(busy_script)
	for dialect in plain pipe big-endian zstd=81 zstd=83 simpleperf per-thread; do
		"$TOOLS/forge-capture" $dialect <<<"$script" >perf/$dialect
	done
}

bundle_inputs() {
	cp "$SOURCE/tests/stored/bundle-1.tar" bundle/stored
}

profile_inputs() {
	busy_script | "$TOOLS/forge-capture" >busy.data
	sightline export --format profile -o profile/busy busy.data 2>err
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
}

packets_inputs() {
	sink_of armv9 >packets/trbe
}

tree_inputs() {
	cp "$BUILD"/boards/{etb,armv9,mixed}.dtb tree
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

# words NUMBER...: each as 32 bits, little-endian.
words() {
	local word
	for word; do
		printf %b "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24)))"
	done
}

# A mapping called "/a" and two blocks in it, as struct sl_feed_code has them.
feed_inputs() {
	{
		words 1 4 0 0 0x1000 0 0x1000 0 0 0 0x612f
		words 0 8 0 0 0x1000 0 0 0 0 0 0xd503201f 0xd65f03c0
		words 0 4 1 0 0x1008 0 0 0 0 0 0xd4000001
	} >feed/blocks
}
