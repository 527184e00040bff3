# shellcheck shell=bash
# The paths and names in a stranger's capture: none writes elsewhere, blocks, or reaches a shell.

formats() {
	sightline export --help | awk '/^Output:/ { exit } /^  [a-z]/ { print $1 }'
}

# returns COMMAND...: it may refuse the capture, but neither waits nor crashes. A usage error
# would mean that the capture was never read.
returns() {
	local status=0
	timeout 120 "$@" >>"$HOME/said" 2>&1 || status=$?
	((status <= 1)) || fail "exit $status: $*: $(tail -n 1 "$HOME/said")"
}

# use_every_way CAPTURE [OPTION...]: with all output below the folder out.
use_every_way() {
	local format
	mkdir -p out/folder
	returns sightline report "$@"
	returns sightline dump --ranges "$@"
	for format in $(formats); do
		returns sightline export --format "$format" -o "out/$format" "$@"
		returns sightline export --format "$format" -o out/folder/ "$@"
	done
}

# Every file but those below out, with its size and time.
list_outside() {
	find "$HOME" -name out -prune -o ! -name said ! -type d -printf '%p %s %T@\n' | sort
}

# traced_as PATH...: a capture in which each of these programs ran.
traced_as() {
	local path pid=7
	for path; do
		printf '%s\n' "comm ../../up pid=$((++pid))" "build-id $path $(build_id_of "$GUESTS/loops")" \
			"$(map_loop three "$path")" "trace sync tid:$pid go:0x1000 EE"
	done | cat <(echo tracer) - | forge
}

test_no_name_in_a_capture_leads_out_of_the_chosen_folder_or_to_a_shell() {
	local before
	mkdir -p a/b/root out
	cd a/b || return
	mkdir out
	cp "$GUESTS/loops" root
	# shellcheck disable=SC2016 # They are not to be expanded, by anyone.
	traced_as ../../../up "$HOME/up" /x/.. /x/ '..\..\up' '/$(>up)' '/`>up`' '/x;>up' "/'|>up'" /-o
	before=$(list_outside)
	use_every_way perf.data --sysroot root
	sightline report --json --sysroot root >out/report.json
	assert_json out/report.json '.instructions == 60'
	rm -r out/snapshot
	mv out/bundle out/stranger
	use_every_way out/stranger
	assert_equal "$(list_outside)" "$before"
	[ -z "$(ls "$HOME/out")" ]
}

test_the_members_of_a_bundle_are_never_unpacked() {
	local before
	mkdir -p a/b
	cd a/b || return
	cp "$SOURCE/tests/stored/bundle-1.tar" bundle
	ln -s "$HOME" link
	echo text >file
	tar -rPf bundle link
	tar -rPf bundle --transform 's,^file,link/up,' file
	tar -rPf bundle --transform 's,^file,../../up,' file
	tar -rPf bundle --transform "s,^file,$HOME/up," file
	before=$(list_outside)
	use_every_way bundle
	[ -s out/folded ]
	assert_equal "$(list_outside)" "$before"
}

test_the_command_and_the_library_cannot_start_a_shell() {
	nm -D --undefined-only "$BUILD/sightline" "$BUILD/libsightline.so" >imports
	assert_has imports ' open(64)?(@|$)'
	assert_lacks imports ' (system|popen|wordexp|execlp|execvpe?|posix_spawnp)(@|$)'
}

# with_each_as_fifo FOLDER FILE...: reads a copy in which that file is a FIFO, and then a device.
with_each_as_fifo() {
	local file
	for file in "${@:2}"; do
		rm -rf copy
		cp -r "$1" copy
		rm -f "copy/$file"
		mkfifo "copy/$file"
		assert_refuses 1 "$file.* is not a regular file" timeout 120 sightline report copy
		ln -sf /dev/zero "copy/$file"
		assert_refuses 1 "$file.* is not a regular file" timeout 120 sightline report copy
	done
}

test_no_file_in_a_captures_folder_blocks_the_reader() {
	with_each_as_fifo "$SOURCE/tests/stored/snapshot-1" {snapshot,trace,core_0,tracer_0}.ini sink_0.bin 0-count
	traced_as "$GUESTS/loops"
	mkdir -p folder/kcore_dir
	mv perf.data folder/data
	with_each_as_fifo folder data data.0 kcore_dir/{kcore,kallsyms}
	make_inputs apc
	with_each_as_fifo c.apc captured.xml 0000000000
}

test_no_program_or_symbol_file_that_a_capture_names_blocks_the_reader() {
	mkdir root
	mkfifo pipe root/{pipe,vmlinux,perf-7.map,module.ko}
	printf '%s\n' "mmap $PWD/pipe at=0x1000 pid=7" 'mmap /dev/zero at=0x2000' 'mmap /dev/stdin at=0x3000' \
		'mmap [kernel.kallsyms]_text at=0x8000 kernel' 'mmap /module.ko at=0x9000 kernel' \
		'sample 0x1000' 'sample 0x2000' 'sample 0x3000' 'sample 0x8000 kernel' 'sample 0x9000 kernel' | forge
	use_every_way perf.data --sysroot root <>pipe
	assert_has "$HOME/said" 'pipe +.not found'
}

# built_with FLAG...: traces a program, ./prog, that is made from prog.c.
built_with() {
	echo 'int main(void) { return 0; }' >prog.c
	aarch64-linux-gnu-gcc -g "$@" -o prog prog.c
	sightline trace --board etb --filter main -- ./prog
}

test_no_source_or_debug_file_that_a_program_names_blocks_the_reader() {
	built_with -gsplit-dwarf
	rm prog.c prog.dwo
	mkfifo prog.c prog.dwo
	returns sightline annotate main
	returns sightline export --format html -o page.html
	rm prog.c prog.dwo
	built_with
	rm prog.c
	mkfifo prog.c shared.debug prog.debug
	returns sightline annotate main
	printf '%s\0%s' "$PWD/shared.debug" 01234567890123456789 >altlink
	aarch64-linux-gnu-objcopy --add-section .gnu_debugaltlink=altlink prog
	returns sightline annotate main
	printf 'prog.debug\0\0abcd' >debuglink
	aarch64-linux-gnu-objcopy --strip-all --add-section .gnu_debuglink=debuglink prog
	returns sightline report
}
