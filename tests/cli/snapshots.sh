# shellcheck shell=bash
# Snapshot folders, bare dumps and bundles: reading them, and writing them.

# Leaves a capture of a copy of loops in perf.data, and the same as a folder in snap.
make_snapshot() {
	cp "$GUESTS/loops" prog
	printf '%s\n' 'tracer cpu=3' "$(map_loop three "$PWD/prog")" "trace sync el:0 go:0x1000 EE $*" \
		"trace sync el:0 go:0x100c E $*" | forge
	sightline export --trust --format snapshot -o snap
}

assert_reads() {
	sightline report --json --strict "$@" >report.json
	assert_counts 'five=5 three=6'
}

listed_instructions() {
	trc_pkt_lister -ss_dir "$1" -decode_only -logstdout | sed -n 's/.*num_i(\([0-9]*\)).*/\1/p' | jq -s add
}

test_trc_pkt_lister_reads_an_exported_snapshot() {
	local board
	for board in quad armv9; do
		traced --board $board -C 0 -- "$GUESTS/uses_libc"
		sightline export --strict --format snapshot -o "$board/"
		assert_equal "$(listed_instructions $board)" "$(jq .instructions report.json)"
		sightline dump --ranges | grep -v '^#' >ranges
		sightline dump --ranges $board | grep -v '^#' | cmp ranges -
	done
}

test_a_snapshot_keeps_cpus_symbols_and_losses() {
	make_snapshot
	rm prog
	assert_reads snap
	assert_json report.json '.streams[0].cpu == 3'
	rm -r snap
	make_snapshot flags=1 2>err
	assert_has err incomplete
	assert_exits 3 sightline report --strict snap
}

test_a_snapshot_says_when_two_programs_want_one_address() {
	printf '%s\n' tracer "$(map_loop three)" "$(map_loop five) pid=2" 'trace sync tid:1 go:0x1000 E tid:2 go:0x1000 E' | forge
	assert_refuses 3 'one memory.*--pid' sightline export --trust --strict --format snapshot -o both
	sightline export --trust --strict --format snapshot --pid 1 -o first
	assert_has first/core_0.ini "offset=$(printf %#x "$(offset_of three)")"
}

test_a_snapshot_never_replaces_a_folder_or_leaves_a_draft() {
	make_snapshot
	assert_refuses 1 'snap is in the way' sightline export --trust --format snapshot -o snap
	assert_equal "$(echo snap*)" snap
	assert_refuses 1 'cannot write no/such' sightline export --trust --format snapshot -o no/such
	assert_refuses 2 "did you mean 'snapshot'" sightline export --format snapshop -o x
	assert_refuses 2 'needs -o OUT' sightline export --format snapshot
}

test_a_snapshot_may_have_more_files_than_there_are_descriptors() {
	{
		printf 'tracer cpu=%d\n' {0..47}
		map_loop three
		printf '\ntrace sync el:0 go:0x1000 EE cpu=%d' {0..47}
	} | forge
	prlimit --nofile=140 sightline export --trust --strict --format snapshot -o snap
	assert_equal "$(echo snap* .sightline*)" 'snap .sightline*'
	sightline report --json --strict snap >report.json
	assert_json report.json '(.streams | length) == 48 and .instructions == 48 * 6'
}

# edited COMMAND...: the snapshot still reads after the command has run in a copy of it.
edited() {
	rm -rf copy
	cp -r snap copy
	(cd copy && "$@")
	assert_reads copy
}

each_ini() {
	sed -i -E "$1" ./*.ini
}

test_a_snapshot_is_read_as_people_edit_it() {
	make_snapshot
	edited each_ini 's/$/\r/'
	edited each_ini '1s/^/\xef\xbb\xbf/'
	edited each_ini 's/.*/\U&/'
	edited each_ini 's/^([^=]*)=(.*)/  \1 \t= \2   ; a remark/; s/^\[(.*)\]/ [ \1 ] # another/'
	edited each_ini 's/^file=(.*)/file="\1"/'
	edited each_ini $'s/^file=(.*)/file=\u201c\\1\u201d/'
	edited each_ini $'s/^([^=]*)=(.*)/\u200b\\1\u00a0=\u00a0\\2\u202f; a remark/'
	edited each_ini 's/=/: /'
	edited each_ini "s/=/=$(printf %300s '')/; s,(file= *),\\1$(printf './%.0s' {1..200}),"
	edited each_ini "1i ; $(printf %300s '') [regs] file=gone"
	edited bash -c 'mv 0-prog "it'\''s ;#1" && sed -i "s/=0-prog/=\"it'\''s ;#1\" ; a remark/" core_0.ini'
	edited bash -c 'tr "\n" "\r" <trace.ini >old && mv old trace.ini'
	edited each_ini 's/^file=/file=C:\\Users\\me\\snapshot\\/'
	edited each_ini 's/^(TRC[A-Z0-9]*)=/\1(id:0x4, size:32)=/'
	edited each_ini '/^(version|metadata|class|length|format|buffers|TRCIDR8|TRCDEVARCH|tracer_0|cpu_3)=/d'
	edited sed -i '1i [dump0]\nfile=0-prog\naddress=0x9000' core_0.ini
	edited bash -c 'mkdir "My Dumps" && mv 0-prog "My Dumps" && sed -i "s/=0-prog/=.\\\\my dumps\\\\0-PROG/" core_0.ini'
	edited bash -c 'iconv -t UTF-16 trace.ini >wide && mv wide trace.ini && mv snapshot.ini Snapshot.INI'
	assert_reads snap/snapshot.ini
}

test_a_dump_for_one_security_state_comes_before_the_others() {
	make_snapshot
	cp snap/core_0.ini normal.ini
	printf '[dump_s]\nfile=0-prog\naddress=0x1000\noffset=%d\nspace=S\n' "$(offset_of five)" |
		cat - normal.ini <(echo space=N) >snap/core_0.ini
	assert_reads snap
}

test_a_broken_snapshot_gets_one_line() {
	make_snapshot
	broken() {
		rm -rf copy
		cp -r snap copy
		sed -i "$2" copy/*.ini
		assert_refuses 1 "$1" sightline report copy
	}
	broken 'core_0.ini, line [0-9]+: .*banana' 's/^address=.*/address=banana/'
	broken 'line [0-9]+: the base of 00001000 is unclear' 's/^address=0x/address=0000/'
	broken 'damaged, or in an unknown encoding' 's/./&\x00/g'
	broken 'line 1: the heading has no end' '1s/]//'
	broken 'has no address' '/^address=/d'
	broken 'cannot read copy/gone.bin' 's/sink_0.bin/gone.bin/'
	broken 'cannot read copy/gone' 's/0-prog/gone/'
	broken "has the format 'tape'" 's/=coresight/=tape/'
	broken 'ties no tracer to a buffer; put a line like tracer_0=sink_0' 's/^tracer_0=.*/tracer_0=elsewhere/'
	broken 'lists no tracer' '/^tracer0=/d'
	broken 'trace.ini, line [0-9]+: no core is called cpu_3' 's/^name=cpu_3/name=big/'
	broken 'not a regular file' 's,sink_0.bin,/dev/zero,'
	assert_refuses 2 "has no buffer 'ETB'; it has sink_0" sightline dump --buffer ETB snap
}

test_stm_trace_is_counted_and_the_rest_is_read() {
	need_shared
	sightline report --json "$SHARED/captures/snapshot/juno_r1_1" >report.json
	assert_json report.json '.bytes.no_flow > 0 and .instructions == 38212 + 225 + 342 + 1467'
}

test_a_probes_dump_of_the_trace_port_is_unframed() {
	need_shared
	local folder=$SHARED/captures/snapshot/a55-test-tpiu
	sightline dump --packets "$folder" >ours 2>err
	trc_pkt_lister -ss_dir "$folder" -dstream_format -logstdout >theirs
	# The capture has damage of its own, after which the two differ until the next sync.
	assert_equal "$(grep -c trace-info ours) $(grep -c bad-packet ours)" \
		"$(grep -c I_TRACE_INFO theirs) $(grep -c I_BAD_SEQUENCE theirs)"
}

test_a_bare_dump_is_read_with_images_and_registers_from_flags() {
	make_snapshot
	local base=$((0x1000 - $(offset_of three)))
	assert_reads --raw frames --image "prog@$base" snap/sink_0.bin
	assert_json report.json '.streams[0].trace_id == 22'
	tail -c +$(($(offset_of three) + 1)) prog >memory.bin
	sightline report --json --raw frames --image memory.bin@0x1000 --register trctraceidr=0x16 snap/sink_0.bin >report.json
	assert_counts '[unknown]=11'
	{ printf 'xx\xff\xff\xff\x7f' && head -c 6 snap/sink_0.bin && printf '\xff\x7f' && tail -c +7 snap/sink_0.bin; } >port.bin
	assert_reads --raw port --image "prog@$base" port.bin
	assert_refuses 1 'has the ID 0x16' sightline report --raw frames --register TRCTRACEIDR=5 snap/sink_0.bin
	assert_refuses 2 'needs an address' sightline report --raw frames --image memory.bin snap/sink_0.bin
	assert_refuses 2 'does not use a register TRCFOO' sightline report --raw frames --register TRCFOO=1 snap/sink_0.bin
	assert_refuses 2 '--image has no use' sightline report --image prog
	rm -r snap
	make_snapshot raw
	assert_reads --raw stream --image "prog@$base" snap/stream_0.bin
}

test_the_kernels_files_name_a_bare_dump_by_address() {
	local raw=(--raw frames --register trctraceidr=0x16 snap/sink_0.bin) options
	make_snapshot
	tail -c +$(($(offset_of three) + 1)) prog >memory.bin
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=0x1000,--defsym=_stext=three -o vmlinux \
		"$SOURCE/tests/guests/loops.S"
	printf '%s\n' '1000 T _stext' '1000 T three' $'100c t five\t[module]' >kallsyms
	mkdir root
	cp kallsyms root/System.map
	for options in '--kallsyms kallsyms' '--sysroot root' '-k vmlinux --kallsyms kallsyms'; do
		# shellcheck disable=SC2086
		assert_reads $options --image memory.bin@0x1000 "${raw[@]}"
	done
	assert_reads -k vmlinux --kallsyms kallsyms "${raw[@]}"
	sightline annotate --asm --kallsyms kallsyms --image memory.bin@0x1000 three "${raw[@]}" >listing
	assert_has listing '#0x1000$|#0x1000 '
}

test_a_bundle_needs_no_other_file() {
	aarch64-linux-gnu-objcopy --only-keep-debug "$GUESTS/uses_libc" prog.debug
	aarch64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=prog.debug "$GUESTS/uses_libc" prog
	traced -- ./prog
	assert_json report.json 'any(.functions[]; .name == "main")'
	sightline export --format bundle -o bundle.tar
	assert_equal "$(stat -c %a bundle.tar)" 600
	tar -xOf bundle.tar data | cmp - perf.data
	rm prog prog.debug perf.data
	sightline report --json bundle.tar | cmp - report.json
	sightline export --format bundle -o - bundle.tar | zstd | sightline report --json - | cmp - report.json
}

test_source_lines_come_from_the_bundle_or_packed_file_and_not_from_its_path() {
	cp "$GUESTS/covered" prog
	traced -- ./prog
	sightline export --format lcov -o wanted
	sightline export --format bundle -o bundle.tar
	mkdir packed
	gzip <prog >packed/prog
	cp "$GUESTS/uses_libc" prog
	sightline export --format lcov -o - bundle.tar | cmp - wanted
	rm prog
	sightline export --format lcov -o - bundle.tar | cmp - wanted
	sightline export --format lcov -o - --sysroot packed | cmp - wanted
}

test_an_export_never_replaces_the_capture_that_it_reads() {
	make_snapshot
	cp perf.data kept
	assert_refuses 2 'would replace it' sightline export --format folded -o ./perf.data
	cmp perf.data kept
}

test_only_perf_data_can_be_bundled() {
	make_snapshot
	assert_refuses 1 'only perf.data can be bundled' sightline export --format bundle -o other.tar snap
}
