# shellcheck shell=bash
# Finding the files that a capture names, and their symbols.

# A capture of loops, as /opt/app/prog, which is not there. Its code has a local function.
forge_absent() {
	printf '%s\n' tracer "build-id /opt/app/prog ${1-$(build_id_of "$GUESTS/loops")}" \
		"$(map_loop _ZN5outer5innerEi /opt/app/prog)" 'trace sync el:0 go:0x1000 E' | forge
}

# place FILE PATH
place() {
	install -D -m 644 "$1" "$2"
}

assert_found() {
	sightline report --json "$@" >report.json
	assert_counts 'outer::inner=1 private=2'
}

# The path of a build ID below a .build-id folder.
id_path() {
	build_id_of "$1" | sed 's,^..,&/,'
}

test_a_sysroot_is_tried_by_path_then_build_id_then_name() {
	local path
	forge_absent
	for path in opt/app/prog app/prog renamed "$(build_id_of "$GUESTS/loops")" prog ".build-id/$(id_path "$GUESTS/loops")/elf"; do
		place "$GUESTS/loops" "root/$path"
		assert_found --sysroot root
		assert_found --symfs root/
		rm -r root
	done
	assert_refuses 2 'root is not a folder' sightline report --sysroot root
}

test_without_a_build_id_the_name_is_enough() {
	forge_absent 00
	place "$GUESTS/loops" root/prog
	assert_found --sysroot root
}

test_another_build_is_refused_and_the_right_one_is_preferred() {
	forge_absent
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,--build-id=0x12345678 "$SOURCE/tests/guests/loops.S" -o rebuilt
	place rebuilt root/opt/app/prog
	assert_refuses 1 "prog is not the file that was recorded .its build ID is 12345678, not $(build_id_of "$GUESTS/loops")" \
		sightline report --sysroot root
	place "$GUESTS/loops" root/original
	assert_found --sysroot root
}

test_a_file_for_another_machine_or_a_fifo_is_not_taken() {
	forge_absent 00
	mkdir root
	mkfifo root/prog
	assert_refuses 1 'cannot find /opt/app/prog' sightline report --sysroot root
	place "$GUESTS/loops" root/opt/app/prog
	printf '\x3e' | dd of=root/opt/app/prog bs=1 seek=18 conv=notrunc status=none
	assert_refuses 1 'is built for x86-64' sightline report --sysroot root
}

test_perfs_build_id_cache_is_used() {
	forge_absent
	perf buildid-cache --add "$GUESTS/loops"
	assert_found
	mv .debug elsewhere
	PERF_BUILDID_DIR=elsewhere assert_found
}

test_the_vdso_comes_from_the_cache_by_its_build_id() {
	printf '%s\n' tracer "build-id [vdso] $(build_id_of "$GUESTS/loops")" 'mmap [vdso] at=0x1000 offset=0x1000' \
		"trace sync el:0 go:$((0x1000 + $(offset_of five))) E" | forge
	assert_refuses 1 'cannot find \[vdso\]' sightline report
	place "$GUESTS/loops" ".debug/.build-id/$(id_path "$GUESTS/loops")/vdso"
	sightline report --json >report.json
	assert_counts five=5
}

split_debug() {
	aarch64-linux-gnu-objcopy --only-keep-debug --compress-debug-sections "$1" prog.debug
	aarch64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=prog.debug "$1" stripped
	place stripped root/opt/app/prog
}

test_symbols_come_from_a_separate_debug_file_wherever_it_is_kept() {
	local path
	forge_absent
	split_debug "$GUESTS/loops"
	sightline report --json --sysroot root >report.json
	assert_counts '[unknown]=3'
	xz -c prog.debug >packed
	for path in "usr/lib/debug/.build-id/$(id_path stripped).debug" opt/app/prog.debug opt/app/.debug/prog.debug \
		usr/lib/debug/opt/app/prog.debug ".debug/.build-id/$(id_path stripped)/debug"; do
		place prog.debug "root/$path"
		assert_found --sysroot root
		place packed "root/$path"
		assert_found --sysroot root
		rm "root/$path"
	done
}

test_without_a_build_id_a_debug_file_must_have_the_right_checksum() {
	forge_absent 00
	aarch64-linux-gnu-objcopy -R .note.gnu.build-id "$GUESTS/loops" plain 2>/dev/null
	split_debug plain
	place prog.debug root/opt/app/prog.debug
	assert_found --sysroot root
	echo >>root/opt/app/prog.debug
	sightline report --json --sysroot root >report.json
	assert_counts '[unknown]=3'
}

test_symbols_may_be_packed_inside_a_stripped_file() {
	forge_absent
	split_debug "$GUESTS/loops"
	xz prog.debug
	aarch64-linux-gnu-objcopy --add-section .gnu_debugdata=prog.debug.xz stripped root/opt/app/prog
	assert_found --sysroot root
}

test_debuginfod_is_asked_only_when_its_variable_is_set() {
	local id
	id=$(build_id_of "$GUESTS/loops")
	forge_absent
	split_debug "$GUESTS/loops"
	place stripped "server/buildid/$id/executable"
	place prog.debug "server/buildid/$id/debuginfo"
	assert_refuses 1 'cannot find' sightline report
	DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=file://$PWD/server assert_found
}

test_a_jit_map_names_anonymous_code() {
	printf '%s\n' 'mmap //anon at=0x1000 pid=4194399' 'sample 0x1008' 'sample 0x1020' 'sample 0x1800' | forge
	printf '1000 10 stale\n0x1020 4 LazyCompile:*f a.js:1\r\nrubbish\n1000 10 fresh' >perf-4194399.map
	sightline report --json --sysroot . >report.json
	assert_json report.json '[.functions[].name] == ["LazyCompile:*f a.js:1", "[unknown]", "fresh"]'
}

KERNEL=0xffff800012340000

# The kernel is loops, loaded at a random base; a module's code follows it.
kernel_script() {
	printf '%s\n' tracer "mmap [kernel.kallsyms]three kernel at=$KERNEL offset=$KERNEL size=0x100" \
		"mmap /lib/modules/my-driver.ko kernel at=$((KERNEL + 0x1000))" "$@"
}

kallsyms_at() {
	printf '%x T three\n%x t five\n%x d data\n%x t probe\t[my_driver]\n' $(($1)) $(($1 + 12)) $(($1 + 16)) $(($1 + 0x1000))
}

test_vmlinux_is_moved_to_the_randomised_base() {
	kernel_script "trace sync el:1 go:$((KERNEL + 12)) EE go:$((KERNEL + 0x1000)) E" | forge
	assert_refuses 1 '--kcore' sightline report
	place "$GUESTS/loops" root/vmlinux
	sightline report --json --sysroot root >report.json
	assert_counts five=10
	assert_json report.json '.missing_images[0].reason | test("module my-driver.ko .*--kcore")'
}

test_kcore_gives_the_live_code_of_the_kernel_and_its_modules() {
	mkdir -p folder/kcore_dir
	kernel_script "trace sync el:1 go:$((KERNEL + 12)) EE go:$((KERNEL + 0x1000)) E" | "$TOOLS/forge-capture" >folder/data
	kallsyms_at $KERNEL >folder/kcore_dir/kallsyms
	# Here "five" has been patched down to two instructions.
	printf '%s\n' '.org 12' '1: nop' 'b 1b' '.org 0x1000' '1: b 1b' >live.s
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=$KERNEL,-e,0,--build-id=none live.s -o folder/kcore_dir/kcore
	sightline report --json folder >report.json
	assert_counts 'five=4 probe=1'
	sightline export --format bundle -o bundle.tar folder
	sightline report --json bundle.tar >report.json
	assert_counts 'five=4 probe=1'
}

test_kallsyms_from_another_boot_still_names_the_kernel() {
	kernel_script "sample $(printf %#x $((KERNEL + 20))) kernel user 0x1000" "$(map_loop three)" | forge
	kallsyms_at 0xffff800000000000 >kallsyms
	sightline report --json --sysroot . >report.json
	assert_json report.json '[.events[0].functions[] | [.name, .self, .total]] == [["five", 1, 1], ["three", 0, 1]]'
}

kernel_samples() {
	kernel_script "sample $(printf %#x $((KERNEL + 20))) kernel" "sample $(printf %#x $((KERNEL + 0x1004))) kernel" | forge
}

# assert_names NAMES OPTION...
assert_names() {
	sightline report --json "${@:2}" >report.json
	assert_equal "$(jq -r '[.events[0].functions[].name] | sort | join(" ")' report.json)" "$1"
}

test_options_name_the_kernels_files() {
	kernel_samples
	kallsyms_at $KERNEL >names
	assert_names 'five probe' --kallsyms names
	assert_names '[unknown] five' -k "$GUESTS/loops"
	assert_names 'five probe' --vmlinux "$GUESTS/loops" --kallsyms names
	sightline export -f folded -o folded -k "$GUESTS/loops"
	assert_has folded ';five '
	sed 's/^[0-9a-f]*/0/' names >hidden
	assert_refuses 1 'hidden gives the address of no function' sightline report --kallsyms hidden
	assert_refuses 1 'names is not an ELF file' sightline report -k names
	assert_refuses 1 absent sightline report -k absent
}

test_a_roots_system_map_names_the_kernel_unless_it_is_a_stub_or_one_of_several() {
	kernel_samples
	mkdir -p root/boot root/usr/lib/debug/boot
	echo 'ffffffffffffffff B The real System.map is in another package' >root/boot/System.map-1
	kallsyms_at 0xffff800000000000 | head -n 3 >root/usr/lib/debug/boot/System.map-1
	assert_names '[unknown] five' --sysroot root
	cp root/usr/lib/debug/boot/System.map-{1,2}
	assert_names '[unknown] [unknown]' --sysroot root
}

test_plt_stubs_and_the_functions_of_stripped_files_are_named() {
	printf '#include <unistd.h>\n__attribute__((noinline)) static int hidden(void) { return getpid() < 0; }\nint main(void) { return hidden(); }\n' >main.c
	aarch64-linux-gnu-gcc -O1 main.c -o full
	aarch64-linux-gnu-strip full -o prog
	traced -- ./prog
	assert_equal "$(instructions_in getpid@plt)" 4
	assert_json report.json "any(.functions[]; .name == \"prog+0x$(symbol_address full hidden)\")"
}

test_a_function_is_not_shown_by_a_name_that_is_kept_for_old_programs() {
	local stripping
	printf '%s\n' 'int release(void) { return 0; }' 'int old(void) __attribute__((alias("release")));' \
		'__asm__(".symver old, cast_off@V1, remove");' >library.c
	echo 'V1 {}; V2 { global: release; } V1;' >versions
	echo 'int release(void); int main(void) { return release(); }' >main.c
	for stripping in -g -s; do
		aarch64-linux-gnu-gcc -O1 $stripping -shared -Wl,--version-script=versions library.c -o library.so
		aarch64-linux-gnu-gcc main.c "$PWD/library.so" -o prog
		traced -- ./prog
		assert_equal "$(instructions_in release)" 2
		sightline calls cast_off >out
	done
}

test_a_file_that_is_there_and_cannot_be_unpacked_is_named_with_the_reason() {
	forge_absent
	mkdir root
	gzip <"$GUESTS/loops" >root/prog
	assert_found --sysroot root
	trap '' XFSZ
	ulimit -f 1
	assert_refuses 1 'cannot unpack root/prog: .*temporary file' sightline report --sysroot root
}

test_the_file_that_binary_names_gives_a_stripped_copy_its_debug_information() {
	local format name
	echo 'int main(void) { for (volatile int i = 0; i < 99999; i++); }' >prog.c
	aarch64-linux-gnu-gcc -g -Wl,--build-id -o full prog.c
	aarch64-linux-gnu-strip -o bare full
	aarch64-linux-gnu-objcopy --only-keep-debug full only.debug
	sightline trace -q -o bare.data -- ./bare
	sightline trace -q -o full.data -- ./full
	for format in lcov llvm-prof gcc-afdo; do
		sightline export -f $format -o wanted full.data
		for name in ./full full ./only.debug; do
			sightline export -f $format --binary $name -o got bare.data
			cmp wanted got
		done
	done
	aarch64-linux-gnu-gcc -g -O1 -Wl,--build-id -o other prog.c
	assert_exits 1 sightline export -f lcov --binary ./other -o got bare.data
	assert_exits 1 sightline export -f lcov --binary ./bare -o got bare.data
	assert_has err 'no debug information'
}
