# shellcheck shell=bash
# No export holds a file of the reader's because someone else's capture names it.

as_sender() {
	# A QEMU may have been built in the cache. All else there is the reader's own.
	mkdir -p "$HOME/sender"
	find "$SIGHTLINE_CACHE/" -maxdepth 1 -name 'qemu*' -exec ln -sf -t "$HOME/sender" {} + 2>/dev/null || true
	SIGHTLINE_CACHE=$HOME/sender sightline "$@"
}

# build [FLAG...]: makes ./prog, whose one function is said to be in private/notes.
build() {
	mkdir -p private
	echo 'PRIVATE-TEXT' >private/notes
	cat >prog.c <<-END
		const char data[] = "PRIVATE-DATA";
		#line 1 "${NAMED:-$PWD/private/notes}"
		void _start(void) { for (volatile int i = 0; i < 99; i++); __asm__("mov x0, 0; mov x8, 93; svc 0"); }
	END
	aarch64-linux-gnu-gcc -g -static -nostdlib "$@" -o prog prog.c
}

# export_all [OPTION...] CAPTURE: into the folder made, in every format that takes the capture.
export_all() {
	local format status
	rm -rf made
	mkdir made
	for format in $(sightline export --help | awk '/^Output:/ { exit } /^  [a-z]/ { print $1 }'); do
		status=0
		sightline export --allow-missing --format "$format" -o "made/$format" "$@" 2>>said || status=$?
		((status <= 1)) || fail "exit $status from $format: $(tail -n 1 said)"
	done
}

# holders TEXT: the exports that have it.
holders() {
	{ grep -ral -- "$1" made || true; } | cut -d/ -f2 | sort -u | xargs
}

test_ones_own_capture_needs_no_option_even_as_a_copy() {
	build -Wl,--build-id=none
	sightline trace -q -- ./prog
	cp perf.data copy.data
	export_all copy.data
	assert_equal "$(holders PRIVATE-TEXT)" html
	assert_equal "$(holders PRIVATE-DATA)" 'bundle snapshot'
	assert_lacks said 'left out'
}

test_a_strangers_capture_gets_no_program_or_source_into_an_export() {
	local id
	for id in none sha1; do
		build -Wl,--build-id=$id
		sightline trace -q -o own.data -- ./prog
		as_sender trace -q -- ./prog
		export_all perf.data
		assert_equal "$(holders PRIVATE-)" ''
		assert_equal "$(holders 'svc')" ''
		assert_has said 'such as .*, are left out.*--sysroot, or add --trust'
		export_all --trust perf.data
		assert_equal "$(holders PRIVATE-)" 'bundle html snapshot'
	done
	assert_exits 3 sightline export --strict --allow-missing --format bundle -o bundle.tar
}

test_an_export_that_would_lack_the_program_fails_and_names_it() {
	local id format formats='bundle snapshot'
	echo 'int main(void) { for (volatile int i = 0; i < 999; i++); }' >prog.c
	for id in sha1 none; do
		aarch64-linux-gnu-gcc -g -Wl,--build-id=$id -o prog prog.c
		as_sender trace -q -- ./prog
		# As in a capture by perf, nothing gives the digest of a file that has no build ID.
		LC_ALL=C sed -i 's/image\x00,/other\x00,/g' perf.data
		for format in $formats; do
			assert_refuses 1 "would lack $PWD/prog.*--trust" sightline export -f "$format" -o made
			[ ! -e made ]
			sightline export --trust -f "$format" -o "trusted.$id.$format"
			sightline export --allow-missing -f "$format" -o "lacking.$id.$format" 2>err
			assert_lacks err 'no effect'
		done
		formats+=' profile folded flamegraph perfetto pprof html'
	done
	assert_refuses 1 "would lack $PWD/prog" sightline export -f perf-brstack -c 10 -o made
	assert_has trusted.none.folded ';main '
	rm prog
	sightline export --sysroot /usr/aarch64-linux-gnu -f bundle -o made 2>err
}

test_a_file_that_a_stranger_cannot_identify_does_not_even_give_names() {
	build -Wl,--build-id=none
	printf '%s\n' "mmap $PWD/prog at=0x1000" "sample $((0x1000 + $(offset_of_start)))" | forge
	sightline report >screen
	assert_has screen _start
	export_all perf.data
	assert_equal "$(holders ' _start\|^_start\|;_start')" ''
	export_all --sysroot . perf.data
	assert_has made/folded _start
}

offset_of_start() {
	echo $((0x$(aarch64-linux-gnu-nm prog | awk '$3 == "_start" { print $1 }') - 0x400000))
}

test_a_seal_is_of_no_use_for_another_path() {
	build
	cp prog mine
	sightline trace -q -- ./prog
	LC_ALL=C sed -i "s,$PWD/prog,$PWD/mine,g" perf.data
	export_all perf.data
	assert_equal "$(holders PRIVATE-)" ''
	assert_has made/folded _start
}

test_a_seal_is_of_no_use_for_another_build_in_the_store() {
	local shared secret
	build -Wl,--build-id=0x5345435245545345435245545345435245543030
	sightline trace -q -- ./prog
	NAMED=public build -Wl,--build-id=0x5055424c49435055424c49435055424c49433030
	sightline trace -q -- ./prog
	rm prog
	# In the records, and in the fact that states the image, which also loses its digest.
	shared=5055424c49435055424c49435055424c49433030 secret=5345435245545345435245545345435245543030
	LC_ALL=C sed -i -E "s/PUBLICPUBLICPUBLIC00/SECRETSECRETSECRET00/g; s/$shared,[0-9a-f]{40},/$secret,,$(printf %040d 0)/g" perf.data
	export_all perf.data
	assert_has made/folded _start
	assert_equal "$(holders PRIVATE-)" ''
}

test_a_build_id_alone_gets_no_names_from_the_store() {
	build
	aarch64-linux-gnu-objcopy --only-keep-debug prog private/prog.debug
	aarch64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=private/prog.debug prog private/prog
	sightline trace -q -o own.data -- private/prog
	mv private/prog shipped
	rm -r prog private
	SIGHTLINE_STORE=$PWD/theirs as_sender trace -q -- ./shipped
	SIGHTLINE_STORE=$PWD/theirs as_sender export --format bundle -o got.tar
	rm shipped
	# As in a capture by perf, nothing gives the digest.
	LC_ALL=C sed 's/image\x00/other\x00/g' perf.data >bare.data
	for capture in perf.data bare.data got.tar; do
		sightline export --allow-missing --format folded -o - $capture >stacks 2>err || true
		assert_lacks stacks _start
		assert_has err 'are left out.*--trust'
		sightline export --trust --format folded -o - $capture >stacks
		assert_has stacks _start
	done
}

test_ones_own_apc_folder_needs_no_option() {
	local protocol
	build
	for protocol in 950 8; do
		sightline record -q --apc-protocol $protocol -e instructions -c 10 -o own.apc -- ./prog
		sightline export --format html -o page.html own.apc
		assert_has page.html PRIVATE-TEXT
		as_sender record -q --apc-protocol $protocol -e instructions -c 10 -o got.apc -- ./prog
		sightline export --allow-missing --format html -o page.html got.apc 2>err
		assert_lacks page.html PRIVATE-TEXT
	done
}

test_a_bundle_reaches_only_the_source_folder_that_is_named() {
	local NAMED
	mkdir -p offered/inner
	ln -s ../private offered/link
	for NAMED in "$PWD/private/notes" /inner/../../private/notes /link/notes; do
		build
		sightline trace -q -- ./prog
		sightline export --format bundle -o got.tar
		export_all --source-dir offered got.tar
		assert_equal "$(holders PRIVATE-TEXT)" ''
		assert_equal "$(holders PRIVATE-DATA)" 'bundle snapshot'
		sightline annotate --source-dir offered _start got.tar >screen 2>err
		assert_lacks screen PRIVATE-TEXT
		assert_has err 'source files, such as .*notes, are left out.*--source-dir'
		export_all --source-dir private got.tar
		assert_equal "$(holders PRIVATE-TEXT)" html
	done
}

test_source_that_is_out_of_reach_is_mentioned_truly_and_only_if_wanted() {
	local format
	build
	sightline trace -q -- ./prog
	sightline export -f lcov -o direct.info
	for format in bundle snapshot profile; do
		sightline export -f $format -o $format
		assert_exits 0 sightline annotate --asm _start $format
		assert_lacks err 'source'
		assert_exits 0 sightline export -f lcov -o again.info $format
		assert_lacks err 'source'
		assert_equal "$(grep ^DA again.info)" "$(grep ^DA direct.info)"
	done
	for format in bundle snapshot; do
		assert_refuses 0 'no source: .*notes, are left out.*--trust' sightline annotate --source _start $format
	done
	printf '\n\n' >private/notes
	assert_exits 0 sightline annotate --asm _start
	assert_equal "$(cat err)" ''
	rm private/notes
	assert_refuses 0 'no source: cannot read' sightline annotate --source _start bundle
}

test_a_strangers_program_in_the_sysroot_reaches_no_further() {
	build
	as_sender trace -q -- ./prog
	mkdir got linked
	mv prog got
	export_all --sysroot got perf.data
	assert_equal "$(holders PRIVATE-TEXT)" ''
	assert_equal "$(holders PRIVATE-DATA)" 'bundle snapshot'
	ln -s ../got/prog linked
	export_all --sysroot linked perf.data
	assert_equal "$(holders PRIVATE-)" ''
}

test_a_bundled_program_brings_no_debug_file_of_the_readers() {
	build
	aarch64-linux-gnu-objcopy --only-keep-debug prog private/prog.debug
	aarch64-linux-gnu-objcopy --strip-all prog
	as_sender trace -q -- ./prog
	as_sender export --format bundle -o got.tar
	mkdir -p usr/lib/debug/.build-id/"$(build_id_of prog | cut -c-2)"
	mv private/prog.debug "usr/lib/debug/.build-id/$(build_id_of prog | sed 's,..,&/,').debug"
	export_all got.tar
	assert_has made/folded _start
	assert_equal "$(tar -tf made/bundle | grep -c /debug)" 0
	assert_equal "$(holders PRIVATE-TEXT)" ''
}

test_a_bundled_program_brings_no_dwo_file_of_the_readers() {
	build -gsplit-dwarf
	mv prog.dwo private
	as_sender trace -q -- ./prog
	as_sender export --format bundle -o got.tar 2>err
	mv private/prog.dwo .
	sightline export --format bundle -o again.tar got.tar 2>err
	assert_has err 'such as .*prog.dwo, are left out'
	assert_lacks <(tar -tf again.tar) dwo
	sightline export --trust --format bundle -o again.tar got.tar
	assert_has <(tar -tf again.tar) dwo
}

test_a_stranger_gets_no_jit_map_of_the_readers() {
	local map=/tmp/perf-$$.map
	printf '%s\n' "mmap //anon at=0x1000 pid=$$" 'sample 0x1000' | forge
	echo '1000 100 PRIVATE-NAME' >"$map"
	export_all perf.data
	sightline export --trust --format folded -o trusted
	rm "$map"
	assert_equal "$(holders PRIVATE-)" ''
	assert_has trusted PRIVATE-NAME
}

test_a_snapshot_folder_reaches_only_into_itself() {
	local name dump
	build
	as_sender trace -q -- ./prog
	as_sender export --format snapshot -o snap
	dump=$(cd snap && echo *-prog)
	mv "snap/$dump" private/secret
	ln -s ../private/secret snap/link
	ln -s ../private snap/folder
	for name in "$PWD/private/secret" ../private/secret '..\\private\\secret' link folder/secret; do
		sed -i "s,^file=.*,file=$name," snap/core_*.ini
		assert_refuses 1 "leads out of the capture's folder" sightline export --format snapshot -o copy snap
	done
	sightline export --sysroot private --format folded -o - snap | grep _start
	sightline export --trust --format folded -o - snap | grep _start
	mv private/secret snap/secret
	sightline export --format folded -o - snap | grep _start
	sed -i "s,^file=.*,file=../private/notes," snap/trace.ini
	assert_refuses 1 "notes leads out" sightline export --format snapshot -o copy snap
}

test_the_links_in_a_perf_data_folder_lead_nowhere_else() {
	local name
	build
	as_sender trace -q -- ./prog
	for name in data.0 kcore_dir/kcore kcore_dir/kallsyms; do
		rm -rf folder
		mkdir -p folder/kcore_dir
		cp perf.data folder/data
		ln -s "$PWD/private/notes" "folder/$name"
		assert_refuses 1 "$name leads out" sightline export --format bundle -o bundle.tar folder
	done
}

test_a_title_has_arguments_only_when_asked() {
	build
	sightline trace -q -- ./prog --password=HUNTER2
	export_all perf.data
	assert_equal "$(holders HUNTER2)" bundle
	assert_has made/html '"title", ?"prog"'
	export_all --arguments perf.data
	assert_equal "$(holders HUNTER2)" 'bundle callgrind flamegraph html'
}
