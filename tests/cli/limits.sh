# shellcheck shell=bash
# Input that goes past each limit of docs/reliability.md, under a cap on memory and CPU time.

# capped COMMAND...: with at most MIB of data and CPU_SECONDS.
capped() {
	local mib=${MIB:-256} seconds=${CPU_SECONDS:-5}
	if grep -q '^SIGHTLINE_SANITIZE.*=.' "$BUILD/CMakeCache.txt"; then
		# A sanitizer reserves terabytes, and keeps what is freed.
		ASAN_OPTIONS=${ASAN_OPTIONS:-}:hard_rss_limit_mb=$((4 * mib)) prlimit --cpu=$((6 * seconds)) "$@"
	else
		prlimit --data=$((mib << 20)) --cpu="$seconds" "$@"
	fi
}

# past LIMIT [ARGUMENT...]: report refuses, and names the limit.
past() {
	assert_refuses 1 "more than $1, which is the limit" capped sightline report -j 1 "${@:2}"
}

repeat() {
	"$BUILD/tests/fuzz/repeat" "$@"
}

pipe_header() {
	printf PERFILE2
	words 16 0
}

# records COUNT [OFFSET...] <RECORD: writes a perf.data of them.
records() {
	{
		pipe_header
		repeat "$@"
	} >perf.data
}

# An event that has no field but these.
attr_record() {
	record 64 1 64 0 0 0 0 "${1:-0}" 0 0 0 0 0 0 0 0 0
}

# zeros MIB: a zstd frame of a few bytes for each.
zeros() {
	printf '\x28\xb5\x2f\xfd\x00\x38'
	printf '\x02\x00\x10\0' | repeat $((8 * $1))
}

# packed_record <BYTES
packed_record() {
	cat >body
	words 81 $(((8 + $(stat -c %s body)) << 16))
	cat body
}

# board <NODES: the board etb with these added, as board.dtb.
board() {
	{
		cat "$SOURCE/boards/etb.dts"
		echo "/ { $(cat) };"
	} | dtc -q -o board.dtb
}

test_cpus() {
	seq 2 4096 | awk 'BEGIN { print "cpus {" } END { print "};" }
		{ printf "cpu@%x { device_type = \"cpu\"; reg = <%d>; };\n", $1, $1 }' | board
	assert_refuses 1 'more than 4096 CPUs' capped sightline topology --board board.dtb
	assert_refuses 2 'CPUs below 4096' capped sightline report --cpu 0-4096
	printf '%s\n' 'tracer cpu=4096 id=2' 'tracer cpu=4095 id=4' "$(map_loop three)" \
		'trace id=4 sync el:0 go:0x1000 E' | forged
	assert_json report.json '[.streams[].cpu] == [4095] and .instructions == 3 and .bytes.damaged > 0'
}

test_the_depth_size_and_devices_of_a_tree() {
	{
		printf 'a { %.0s' {1..64}
		printf '}; %.0s' {1..64}
	} | board
	assert_refuses 1 'more than 64 deep' capped sightline topology --board board.dtb
	truncate -s 17M board.dtb
	assert_refuses 1 'over 16 MiB' capped sightline topology --board board.dtb
	seq 0 16383 | awk '$1 % 128 == 0 { print "bus" $1 " {" }
		{ print "f" $1 " { compatible = \"arm,coresight-static-funnel\"; };" }
		$1 % 128 == 127 { print "};" }' | board
	assert_refuses 1 'more than 16384 trace devices' capped sightline topology --board board.dtb
}

test_unpacked_size() {
	local limit='unpacks to more than [0-9]+ bytes, the limit'
	zeros 100 >perf.data
	assert_refuses 1 "$limit" capped sightline report
	{ pipe_header && zeros 100 | packed_record; } >perf.data
	assert_refuses 1 "$limit" capped sightline report
}

test_layers_of_packing_and_numbered_files_share_one_limit() {
	local limit='unpacks to more than [0-9]+ bytes, the limit' number
	# The zeros at its end would allow four gigabytes, but cost next to nothing.
	{ pipe_header && zeros 100 | packed_record && head -c 1M /dev/zero; } | gzip >perf.data
	assert_refuses 1 "$limit" capped sightline report
	mkdir folder
	pipe_header >folder/data
	# Each holds a record of 40 MiB, which takes no time to step over.
	for number in {0..9}; do
		{
			printf '\x28\xb5\x2f\xfd\x00\x38\x80\0\0'
			record 71 $((40 << 20)) 0
			zeros 40 | tail -c +7
		} | packed_record >folder/data."$number"
	done
	assert_refuses 1 "$limit" capped sightline report folder
}

test_events() {
	attr_record | records 65537
	past '65,536 events'
	assert_refuses 125 'at most 1024 events' \
		capped sightline stat --board etb -e "$(printf 'cycles,%.0s' {1..1024})cycles" -- "$GUESTS/branches"
}

test_numbered_files() {
	mkdir folder
	pipe_header >folder/data
	touch folder/data.{0..4096}
	past '4,096 numbered data files' folder
}

test_a_record_that_claims_more_than_there_is_takes_no_memory() {
	{
		pipe_header
		attr_record 0x21
		# A sample whose stack has 2^60 frames, a trace of 2^63 bytes, and 4 GiB from simpleperf.
		record 9 0x1000 0 0 0x10000000
		record 71 0 0x80000000 0 0 0 0 0 0 0 0
		words 32769 0xffffffff
	} >perf.data
	capped sightline report --json >report.json
	assert_json report.json '.samples == 1 and .cut_short'
}

test_a_stack_of_any_depth_keeps_its_two_ends() {
	local call=00000094 # It calls itself.
	printf '%s\n' tracer "poke $call at=0x1000" \
		"trace raw sync el:0 go:0x1000 x:$(printf 'd4%.0s' {1..50000})" | forge
	capped sightline export -j 1 --format folded -o folded
	assert_equal "$(awk -F '[; ]' '{ sum += $NF } END { print sum }' folded)" 1200000
	assert_has folded '^[^;]*;\[unknown caller\];\[anonymous\] '
	(($(awk -F ';' '{ print NF }' folded | sort -n | tail -1) <= 1024))
}

test_a_thread_id_may_be_used_again_any_number_of_times() {
	{
		printf '%s\n' 'comm first pid=7' "$(map_loop three)"
		echo 'fork parent=1' | repeat 100000
		echo 'sample 0x1000 time=2' | repeat 100000
	} | forge
	capped sightline report --json >report.json
	assert_json report.json '[.threads[] | [.name, .samples]] == [["first", 100000]]'
}

# edited FILE <LINES: a copy of the stored snapshot, with these at the end of a file.
edited() {
	rm -rf snap
	cp -r "$SOURCE/tests/stored/snapshot-1" snap
	cat >>"snap/$1"
}

test_snapshot_folders() {
	head -c 4M /dev/zero | edited trace.ini
	past '4,194,304 bytes' snap
	printf 'x%.0s' {0..65536} | edited trace.ini
	past '65,536 bytes in a line' snap
	printf '%0191d=1' 0 | edited trace.ini
	past '190 bytes in a key' snap
	printf '[%050d]' 0 | edited trace.ini
	past '49 bytes in a heading' snap
	echo a=b | repeat 100000 | edited core_0.ini
	past '100,000 settings' snap
	{ echo '[device_list]' && echo a=tracer_0.ini | repeat 1024; } | edited snapshot.ini
	past '1,024 devices' snap
	printf '[b]\nfile=b\n' | repeat 4096 | edited trace.ini
	past '4,096 buffers' snap
}

test_an_ini_file_counts_each_time_that_it_is_listed() {
	{ echo '[device_list]' && echo a=more.ini | repeat 1000; } | edited snapshot.ini
	echo a=b | repeat 100000 >snap/more.ini
	past '1,048,576 settings' snap
	head -c 4M /dev/zero >snap/more.ini
	past '67,108,864 bytes of .ini files' snap
}

test_an_apc_description() {
	mkdir c.apc
	truncate -s 17M c.apc/captured.xml
	past '16,777,216 bytes in captured.xml' c.apc
}

# profile HEX...: one with no account, and then these bytes. The checksum is the one that gzip uses.
profile() {
	{
		printf 'SLCOUNTS\1'
		head -c 15 /dev/zero
		printf %b "${@/#/\\x}"
	} >body
	{ cat body && gzip <body | tail -c 8 | head -c 4; } >perf.data
}

test_profiles() {
	profile 81 80 40
	past '1,048,576 programs and libraries'
	profile 01 00 00 00 00 00 00 81 80 80 08
	past '16,777,216 blocks'
	profile 01 00 00 00 00 00 00 00 81 80 80 08
	past '16,777,216 edges'
}

# These take gigabytes to reach, so one test goes past them in turn.
slow_test_threads_mappings_fragments_and_blocks() {
	local CPU_SECONDS=60 MIB=2048 round
	(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) > 7 << 20)) || skip 'it needs 7 GiB'
	record 3 1 1 0 0 | records $(((1 << 22) + 1)) 12
	past '4,194,304 threads'
	record 1 1 1 0x1000 0 4 0 0 0 0 0 | records $(((1 << 20) + 1)) 8 12
	past '1,048,576 programs and libraries'
	record 67 0 0 0 0 0 0 0 0x61 | records $(((1 << 20) + 1))
	past '1,048,576 build IDs'
	{ words 32772 0xfff80000 && head -c 65520 /dev/zero; } | records 4100
	past '268,435,456 bytes in one record'
	head -c 1024 "$SOURCE/tests/stored/bundle-1.tar" >perf.data
	{ printf 'a\1\1\1\1' && head -c 507 /dev/zero; } | repeat 1060000 1 >>perf.data
	past '1,048,576 files'
	record 3 1 1 0 0 | records $(((1 << 24) + 1))
	past '16,777,216 mappings, patches and thread events'
	record 11 0 0 1 0 0 0 | records $(((1 << 24) + 1))
	past '16,777,216 fragments of trace'
	{ pipe_header && attr_record && words 32774 0x00201000 0x1000001 0; } >perf.data
	words 0 0 1 0 | repeat $(((1 << 24) + 1)) 8 >>perf.data
	past '16,777,216 IDs of events'

	MIB=5120
	words 0x14000001 | repeat $(((1 << 24) + 64)) >code # Each branches to the next.
	words 0 0 0x80000000 0x00820001 0x30000008 >trace
	printf '\xd4' | repeat 700000 >>trace
	assert_refuses 1 'more than 16777216 blocks of code' \
		capped sightline report -j 1 --raw stream --image code@0x1000 trace
	# Many mappings, and then ever new code in the place of each.
	record 1 1 1 0 0 4 0 0 0 0x61 0 | records 65536 20
	for round in {1..64}; do
		record 1 1 1 0 0 4 0 "$round" 0 0x61 0 | repeat 65536 20
	done >>perf.data
	past '67,108,864 versions of its mappings'
}
