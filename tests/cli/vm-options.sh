# shellcheck shell=bash
# The options of sightline vm for working on a kernel.

VM_ROOT=$SIGHTLINE_CACHE/vm-root

test_a_bad_size_of_memory_is_refused() {
	assert_refuses 125 "multiple of 4M from 256M to 64G" sightline vm --memory 64M -- true
	assert_refuses 125 "multiple of 4M" sightline vm --memory 1025M -- true
}

slow_test_what_is_no_kernel_is_refused_with_the_way_out() {
	mkdir root tree
	cp "$GUESTS/exit0" vmlinux
	assert_refuses 125 "vmlinux is an ELF file.*arch/arm64/boot/Image" \
		sightline vm --root root --kernel vmlinux -- true
	assert_refuses 125 "tree has no arch/arm64/boot/Image" sightline vm --root root --kernel tree -- true
}

# Lays out the root's kernel as its build tree had it, with only the modules that are needed.
make_build_tree() {
	local release module
	release=$(echo "$VM_ROOT"/usr/lib/modules/*)
	mkdir -p tree/arch/arm64/boot
	cp "$release/vmlinuz" tree/arch/arm64/boot/Image
	sed -nE 's,^kernel/((drivers/(hwtracing/(coresight|stm)|virtio)/|drivers/char/virtio|(fs|net)/9p/|fs/(netfs|configfs)/).*)\.ko$,\1.o,p' \
		"$release/modules.order" >tree/modules.order
	while read -r module; do
		mkdir -p "tree/${module%/*}"
		xz -dc "$release/kernel/${module%.o}.ko.xz" >"tree/${module%.o}.ko"
	done <tree/modules.order
}

make_board() {
	cat "$SOURCE/tests/vm/three-sinks.dts" - <<-'END' | dtc -q -o board.dtb
		/ {
			reserved-memory {
				#address-cells = <1>;
				#size-cells = <1>;
				ranges;
				kept: trace@50000000 { reg = <0x50000000 0x100000>; no-map; };
				beyond@f0000000 { reg = <0xf0000000 0x1000>; };
			};
			notes { inner { text = "hello"; }; };
			etr@7000 { arm,buffer-size = <0x200000>; memory-region = <&kept>; };
		};
	END
}

# packet TEXT: as gdb's remote protocol frames it.
packet() {
	printf '+$%s#%02x' "$1" $(($(printf %s "$1" | od -An -tu1 | xargs | tr ' ' +) & 255))
}

# Reads the program counter, which is register 0x20, and lets the machine go.
play_gdb() {
	until [ -S gdb.socket ]; do
		kill -0 "$1"
		sleep 0.1
	done
	assert_equal "$(stat -c %a gdb.socket)" 600
	# shellcheck disable=SC2016 # Perl expands these.
	timeout 300 perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new("gdb.socket") or die; $/ = "#";
		for (@ARGV) { print $s $_; print scalar <$s>, "\n" }' "$(packet g)" "$(packet D)" >replies
	assert_has replies '[$]0{512}0000004000000000'
}

slow_test_a_build_tree_boots_under_gdb_with_the_boards_own_nodes() {
	local machine
	[ -d "$VM_ROOT" ] || sightline vm -- true </dev/null
	make_build_tree
	make_board
	cp "$SOURCE/tests/vm/workbench.sh" "$GUESTS/disturbed" .
	timeout 800 sightline vm --board board.dtb --kernel tree --memory 1536M --gdb ./gdb.socket \
		--qemu-arg -pidfile --qemu-arg qemu.pid -- bash workbench.sh </dev/null 2>err &
	machine=$!
	play_gdb $machine
	[ -s qemu.pid ] || fail "QEMU did not get its extra arguments"
	wait $machine || fail "$(cat err)"
	[ ! -e gdb.socket ] || fail "the socket is left behind"

	assert_has tools 'GNU coreutils'
	assert_has tools 'GNU objdump'
	assert_has memory ' 1[45][0-9]{5} kB'
	assert_equal "$(tr -d '\0' <node) $(od -An -tx1 buffer-size | xargs)" "hello 00 20 00 00"
	assert_has reserved '50000000-500fffff : reserved'
	assert_has err "beyond@f0000000 is left out"
	assert_equal "$(grep -cE '^(coresight_tmc|coresight_stm|stm_core)$' modules)" 3
	assert_has refusal "no module nonsense in /.sightline/tree"
	sightline report --json samples.data >report.json 2>err
	assert_json report.json 'any(.functions[]; .name == "el0_svc" or .name == "ksys_read" or .name == "vfs_read")'
	sightline report --json trace.data >report.json 2>err
	assert_equal "$(counts_of spin hop touch)" "20001 3002 501"
}

slow_test_gdb_is_awaited_only_locally_and_replaces_no_file() {
	[ -d "$VM_ROOT" ] || sightline vm -- true </dev/null
	echo kept >file
	assert_refuses 125 "takes a port of this machine's loopback" sightline vm --gdb tcp::1234 -- true
	assert_refuses 125 "cannot wait for gdb at ./file" sightline vm --gdb ./file -- true
	assert_equal "$(cat file)" kept
}
