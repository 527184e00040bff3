# shellcheck shell=bash
# A capture keeps the code that ran, whatever becomes of its files.
# shellcheck disable=SC2016 # The dollars are jq's.

cross() {
	aarch64-linux-gnu-gcc "$@"
}

# library FILE NAME [FLAG...]: NAME(n) runs 2n + 1 instructions. None of it runs as it is loaded.
library() {
	printf '.globl %s\n.type %s,%%function\n%s:\n1: subs x0,x0,#1\nb.ne 1b\nret\n.size %s,.-%s\n' \
		"$2" "$2" "$2" "$2" "$2" | cross -shared -nostdlib -x assembler - -o "$1" "${@:3}"
	[ -e loader ] || cross -O1 "$SOURCE/tests/tools/loader.c" -o loader
}

# program FILE NAME [FLAG...]: it spends 2,001 instructions in NAME.
program() {
	printf '%s\n' '.globl _start' '_start: mov x0,#1000' "bl $2" 'mov x8,#93' 'svc #0' ".type $2,%function" \
		"$2: subs x0,x0,#1" "b.ne $2" ret ".size $2,.-$2" | cross -static -nostdlib -x assembler - -o "$1" "${@:3}"
}

# assert_ran NAME=INSTRUCTIONS... [-- OPTION...]
assert_ran() {
	local wanted=()
	while [ $# -gt 0 ] && [ "$1" != -- ]; do
		wanted+=("$1")
		shift
	done
	sightline report --json "${@:2}" >report.json
	assert_nothing_lost
	for one in "${wanted[@]}"; do
		assert_equal "${one%=*}=$(instructions_in "${one%=*}")" "$one"
	done
}

# The same, from a bundle alone.
assert_bundle_ran() {
	sightline export --format bundle -o bundle.tar
	SIGHTLINE_STORE=$PWD/empty assert_ran "$@" -- bundle.tar
}

stored_copy() {
	echo "$SIGHTLINE_STORE/files/$(b2sum -l 160 <"$1" | cut -d' ' -f1)"
}

test_a_capture_outlives_a_rebuild_and_is_never_read_against_it() {
	for variant in {sha1,none,0x12345678}:{other,a_longer_name_than_before}; do
		local id=${variant%:*} name=${variant#*:}
		program app first "-Wl,--build-id=$id"
		traced -- ./app
		program app "$name" "-Wl,--build-id=$id"
		traced -- ./app
		assert_ran "$name=2001" first=0
		assert_ran first=2001 "$name=0" -- perf.data.old
		assert_bundle_ran "$name=2001"
		rm -r "$SIGHTLINE_STORE"
		assert_ran "$name=2001"
		assert_refuses 1 'app is not the file that was recorded' sightline report perf.data.old
		rm app
		assert_refuses 1 'cannot find .*/app, nor a copy in the image store' sightline report
	done
}

test_different_files_with_one_build_id_stay_apart_and_a_stripped_copy_does_not() {
	local other
	program app first -Wl,--build-id=0x12345678
	sightline trace -q --board quad -o first.data -- ./app
	aarch64-linux-gnu-strip app -o stripped
	sightline trace -q --board quad -o stripped.data -- ./stripped
	cp app patched
	# mov x0, #1000 becomes mov x0, #1001.
	printf '\x20' | dd of=patched bs=1 seek=$(($(file_offset app _start))) conv=notrunc status=none
	sightline trace -q --board quad -o patched.data -- ./patched
	program app other -Wl,--build-id=0x12345678
	sightline trace -q --board quad -o renamed.data -- ./app
	sightline report --json stripped.data first.data >report.json
	assert_json report.json '.images | length == 1'
	for other in patched renamed; do
		sightline export --format profile -o both.profile first.data $other.data
		for inputs in "first.data $other.data" "$other.data stripped.data first.data" both.profile; do
			# shellcheck disable=SC2086 # Several words.
			sightline report --json $inputs >report.json
			assert_json report.json '.images | length == 2'
		done
	done
	assert_equal "$(instructions_in first) $(instructions_in other)" '2001 2001'
}

test_a_digest_is_not_shown_as_a_build_id() {
	program app first -Wl,--build-id=none
	traced -- ./app
	assert_json report.json '.images[0] | has("build_id") and .build_id == null'
}

test_a_profile_is_never_read_against_other_code_with_its_build_id() {
	local inputs
	program app first -Wl,--build-id=0x12345678
	traced -- ./app
	sightline export --format profile -o first.profile
	aarch64-linux-gnu-strip app -o stripped
	traced -- ./stripped
	sightline export --format profile -o stripped.profile
	rm stripped
	program app other -Wl,--build-id=0x12345678
	printf '\x20' | dd of=app bs=1 seek=$(($(file_offset app _start))) conv=notrunc status=none
	traced -- ./app
	sightline export --format profile -o other.profile
	assert_exits 1 sightline annotate first first.profile
	assert_has err 'app is not the file that was recorded'
	sightline export --format profile -o both.profile first.profile other.profile
	for inputs in both.profile 'other.profile first.profile' 'first.profile perf.data'; do
		# shellcheck disable=SC2086 # Several words.
		sightline report --json $inputs >report.json
		assert_json report.json '.images | length == 2'
		assert_equal "$(instructions_in first) $(instructions_in other)" '2001 2003'
	done
	sightline report --json stripped.profile first.profile >report.json
	assert_json report.json '.images | length == 1'
}

test_samples_outlive_a_rebuild_in_every_format() {
	for id in sha1 none 0x12345678; do
		program app first -Wl,--build-id=$id
		sampled samples.data -e instructions -c 100 -- ./app
		sampled c.apc -e instructions -c 100 -- ./app
		sampled 8.apc --apc-protocol 8 -e instructions -c 100 -- ./app
		sightline trace -q --board quad -- ./app
		sightline export --format perf-brstack -c 100 -o branches.data
		program app other -Wl,--build-id=$id -Wl,--defsym=extra=1
		sightline trace -q --board quad -- ./app
		for capture in samples.data c.apc 8.apc branches.data; do
			sightline report --json $capture >report.json
			assert_equal "$(of_function first samples)" 20
		done
	done
}

test_every_output_names_a_missing_image_that_samples_fell_in() {
	local fate command format named='missing or does not match .app.'
	for fate in 'rm app' 'program app other -Wl,--defsym=extra=1'; do
		program app first
		sampled perf.data -g -e instructions -c 100 -- ./app
		sampled c.apc -e instructions -c 100 -- ./app
		assert_exits 0 sightline report --strict
		assert_lacks out partial
		$fate
		sightline store --prune 0 >/dev/null
		for command in report calls 'diff perf.data perf.data'; do
			# shellcheck disable=SC2086 # Several words.
			assert_exits 3 sightline $command --strict
			assert_has out 'partial: samples have no names'
			assert_has out '[(]app[)]'
		done
		for format in html bundle folded pprof flamegraph perfetto; do
			assert_exits 3 sightline export --strict --format $format -o "as.$format"
			assert_has err "$named.*--sysroot"
		done
		assert_has as.flamegraph '[(]app[)]'
		assert_exits 1 sightline annotate first
		assert_has err 'it may be in app'
		assert_exits 3 sightline report --strict c.apc
		# Like perf's, this capture now states no digests, so it has lost nothing.
		sed -i /^image=/d c.apc/sightline-facts
		assert_exits 0 sightline report --strict --json c.apc
		assert_json out '.complete and .completeness.reasons[0].name == "missing_images" and
			(.missing_images | length) == 1'
	done
}

test_a_library_that_is_replaced_during_the_run_is_two_images() {
	for id in sha1 none; do
		for how in rename copy; do
			library plugin.so first -Wl,--build-id=$id
			library next.so second -Wl,--build-id=$id
			traced -- ./loader open ./plugin.so call first 1000 close $how next.so plugin.so \
				open ./plugin.so call second 3000 close remove plugin.so
			assert_ran first=2001 second=6001
			assert_bundle_ran first=2001 second=6001
		done
	done
}

test_a_library_that_is_deleted_or_in_a_memfd_keeps_its_names() {
	for steps in 'open ./lib.so remove lib.so' 'unlinked lib.so' 'memfd lib.so remove lib.so'; do
		library lib.so spin
		# shellcheck disable=SC2086 # Several words.
		traced -- ./loader $steps call spin 1000
		assert_ran spin=2001
		assert_json report.json '.functions[] | select(.name == "spin").image | test("^(lib.so|memfd:plugin)$")'
	done
}

# The offset of a function in its file.
file_offset() {
	aarch64-linux-gnu-objdump -dF "$1" | sed -n "s/^[0-9a-f]* <$2> (File Offset: \(.*\)):/\1/p"
}

# archive FILE FIRST LIBRARY: the library starts at 1 MiB.
archive() {
	cp "$2" "$1"
	truncate -s 1M "$1"
	cat "$3" "$2" >>"$1"
}

test_a_library_inside_an_archive_is_kept_by_itself() {
	library lib.so spin
	echo PK >header
	for first in header loader; do
		archive app.apk $first lib.so
		traced -- ./loader member app.apk 0x100000 jump "$(file_offset lib.so spin)" 1000
		cmp lib.so "$(stored_copy lib.so)"
		SIGHTLINE_STORE=$PWD/empty assert_ran spin=2001
		rm app.apk
		assert_ran spin=2001
	done
}

test_code_that_is_moved_to_anonymous_memory_keeps_its_names() {
	printf '.balign 65536\n.fill 1024,4,0\n.data\n.word 1\n' >padding.s
	library lib.so spin -Wl,-z,separate-code -x assembler padding.s
	for how in anonymous memfd; do
		traced -- ./loader open ./lib.so move spin $how call spin 1000
		assert_ran spin=2001
	done
}

test_an_odd_name_is_only_a_name() {
	for name in $'two\nlines' 'two\012lines' 'app (deleted)' $'caf\xe9' 'a,b, c'; do
		program "$name" spin
		traced -- "./$name"
		rm "$name"
		assert_ran spin=2001
		[ "$name" = $'caf\xe9' ] || [ "$name" = $'two\nlines' ] ||
			assert_json report.json '.images[0].path == $path' --arg path "$PWD/$name"
	done
}

test_a_file_that_is_cut_short_is_named_as_such() {
	program app spin
	traced -- ./app
	truncate -s -100 "$(stored_copy app)"
	assert_ran spin=2001
	mv app whole
	assert_refuses 1 'the stored copy of .*/app is cut short' sightline report
	rm -r "$SIGHTLINE_STORE"
	head -c -100 whole >app
	assert_refuses 1 '/app is cut short, at [0-9]+ bytes' sightline report
}

test_the_store_is_private_and_holds_each_file_once() {
	umask 0
	program app spin
	cp app twin
	for run in 1 2 3; do
		sightline trace --board quad -q -o $run.data -- ./app &
	done
	sightline trace --board quad -q -- ./twin
	wait
	assert_equal "$(find "$SIGHTLINE_STORE" -type f)" "$(stored_copy app)"
	assert_equal "$(find "$SIGHTLINE_STORE" ! -type l -perm /077)" ""
	rm app
	for run in 1 2 3; do
		assert_ran spin=2001 -- $run.data
	done
}

test_a_store_that_cannot_be_used_costs_only_a_warning() {
	program app spin
	touch file
	SIGHTLINE_STORE=$PWD/file/store traced -q -- ./app
	assert_has err 'no copy of .*/app is kept.*SIGHTLINE_STORE'
	assert_ran spin=2001
	SIGHTLINE_STORE_LIMIT=100 traced -q -- ./app
	assert_has err 'raise SIGHTLINE_STORE_LIMIT'
	SIGHTLINE_STORE_LIMIT=0 traced -q -- ./app
	assert_lacks err .
	[ ! -e "$SIGHTLINE_STORE" ]
	SIGHTLINE_STORE_LIMIT=big assert_refuses 125 SIGHTLINE_STORE_LIMIT sightline trace --board quad -- ./app
}

test_the_store_is_listed_and_pruned() {
	program old first
	program new other
	traced -- ./old
	sleep 0.05
	traced -- ./new
	sightline store --json >store.json
	assert_json store.json '[.files[].name] == [$here + "/new", $here + "/old"] and .bytes == $bytes' \
		--arg here "$PWD" --argjson bytes "$(cat old new | wc -c)"
	rm old new
	sightline store --prune "$(jq '.files[0].bytes' store.json)" >out
	assert_has out '/old$'
	assert_has out 'holds 1 file,'
	assert_ran other=2001
	assert_refuses 1 'cannot find .*/old' sightline report perf.data.old
	sightline store --prune 0 >out
	assert_equal "$(find "$SIGHTLINE_STORE" ! -type d)" ""
	assert_refuses 2 'much' sightline store --prune much
}

# Debug files

# two_units COMPILER FLAG...: builds built/app, in which each of two units inlines a function.
two_units() {
	mkdir -p built
	printf '%s\n' '#include <stdio.h>' 'static volatile long v; FILE *log_file;' \
		'static inline void inner(long n) { while (n--) v++; }' \
		'void other(void); int main(void) { inner(1000); other(); return 0; }' >built/a.c
	printf '%s\n' '#include <stdio.h>' 'static volatile long w; FILE *other_file;' \
		'static inline void deeper(long n) { while (n--) w++; }' \
		'void other(void) { deeper(3000); }' >built/b.c
	(cd built && "$@" -O2 -g -c a.c b.c && cross a.o b.o -o app "-Wl,--build-id=${ID:-sha1}")
}

# Once the build is gone, the store gives the same profile, and so does a bundle alone.
assert_debug_files_are_kept() {
	traced -- built/app
	sightline export --format llvm-prof -o wanted
	assert_has wanted ': inner:'
	assert_has wanted ': deeper:'
	rm -r built
	sightline export --format llvm-prof -o got
	cmp wanted got
	assert_exits 0 sightline export --format bundle -o bundle.tar
	assert_lacks err 'lacks it'
	rm -r "$SIGHTLINE_STORE"
	sightline export --format llvm-prof -o got bundle.tar
	cmp wanted got
}

test_a_separate_debug_file_is_kept_with_or_without_a_build_id() {
	for ID in sha1 none; do
		two_units cross
		aarch64-linux-gnu-objcopy --only-keep-debug built/app built/app.debug
		aarch64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=built/app.debug built/app
		assert_debug_files_are_kept
	done
}

test_a_debug_file_that_was_pruned_is_kept_again_and_one_that_is_cut_short_is_named() {
	two_units cross
	aarch64-linux-gnu-objcopy --only-keep-debug built/app built/app.debug
	aarch64-linux-gnu-objcopy --strip-debug --add-gnu-debuglink=built/app.debug built/app
	traced -- built/app
	rm "$(stored_copy built/app.debug)"
	traced -- built/app
	rm "$(stored_copy built/app.debug)"
	truncate -s -100 built/app.debug
	assert_refuses 1 'app.debug is cut short' sightline export --format llvm-prof -o got
}

test_dwo_files_are_kept() {
	for flags in -gdwarf-4 -gdwarf-5 '-gdwarf-5 -gz'; do
		# shellcheck disable=SC2086 # Several words.
		two_units cross -gsplit-dwarf $flags
		assert_debug_files_are_kept
	done
	ID=none two_units clang --target=aarch64-linux-gnu -gsplit-dwarf
	assert_debug_files_are_kept
}

test_a_dwp_file_is_read_and_kept() {
	command -v llvm-dwp >/dev/null || skip "it needs llvm-dwp"
	for compiler in 'cross -gdwarf-4' 'clang --target=aarch64-linux-gnu -gdwarf-5'; do
		# shellcheck disable=SC2086 # Several words.
		two_units $compiler -gsplit-dwarf
		"$TOOLS/source-frames" built/app >frames
		timeout 60 llvm-dwp built/a.dwo built/b.dwo -o built/app.dwp
		rm built/*.dwo
		"$TOOLS/source-frames" built/app | diff frames -
		assert_debug_files_are_kept
	done
}

test_a_dwz_file_is_kept_and_another_build_of_it_is_not_used() {
	command -v dwz >/dev/null || skip "it needs dwz"
	for flags in "-M $PWD/built/common" '-M common' '-5 -M common'; do
		two_units cross
		cp built/app built/twin
		# shellcheck disable=SC2086 # Several words.
		dwz -m built/common $flags built/app built/twin
		assert_debug_files_are_kept
	done
	two_units cross
	cp built/app built/twin
	dwz -m "$PWD/built/common" built/app built/twin
	SIGHTLINE_STORE_LIMIT=0 traced -- built/app
	cross -g "$SOURCE/tests/guests/covered.c" -o one
	cp one two
	dwz -m built/common one two
	assert_refuses 1 'common, which is missing or of another build' sightline export --format llvm-prof -o got
}

# On the host's own kernel

# host_library FILE NAME [FLAG...]: NAME(n) takes n page faults, and waits for the recorder to look.
host_library() {
	need_perf_events
	cc -shared -fPIC -O1 -x c - -o "$1" "${@:3}" <<-END
		#include <unistd.h>
		void $2(long n) {
			static volatile char pages[1000][65536];
			while (n--) pages[n + 1][0] = 1;
			usleep(400000);
		}
	END
	[ -e loader ] || cc -O1 "$SOURCE/tests/tools/loader.c" -o loader
}

faults() {
	sampled perf.data --board host -e page-faults:u -c 1 "$@"
}

# assert_faults NAME COUNT: its own code may take a few more.
assert_faults() {
	assert_equal "$1 $(($(of_function "$1" samples) / 10 * 10))" "$1 $2"
}

need_root() {
	unshare --mount --pid --fork true 2>/dev/null || skip "it needs root, with namespaces"
}

# attached COMMAND...: records a loader from when it has made the file "ready", and lets it go on.
attached() {
	local pid
	rm -f ready go
	"$@" &
	until [ -e ready ]; do sleep 0.05; done
	pid=$(pgrep -P $! || echo $!)
	faults -p "$pid" -- sh -c "touch go; until [ -e done ]; do sleep 0.05; done; rm done"
	wait
}

test_on_the_host_a_replaced_library_is_two_images() {
	host_library plugin.so first
	host_library next.so second
	faults -- ./loader open ./plugin.so call first 100 close rename next.so plugin.so \
		open ./plugin.so call second 300
	rm plugin.so
	sightline report --json >report.json
	assert_faults first 100
	assert_faults second 300
}

test_on_the_host_a_deleted_library_keeps_its_names() {
	for steps in 'open ./lib.so remove lib.so' 'unlinked lib.so' 'memfd lib.so'; do
		# Only root can open a deleted file that has no descriptor left.
		[[ $steps != open* ]] || [ "$(id -u)" = 0 ] || continue
		host_library lib.so spin
		# shellcheck disable=SC2086 # Several words.
		faults -- ./loader $steps call spin 100
		assert_faults spin 100
	done
}

# From here on, sightline runs as a user who cannot open what is in /proc/PID/map_files.
lose_privileges() {
	[ "$(id -u)" = 0 ] || return 0
	setpriv --bounding-set -sys_admin,-checkpoint_restore true || skip "capabilities cannot be dropped here"
	sightline() {
		setpriv --bounding-set -sys_admin,-checkpoint_restore "$BUILD/sightline" "$@"
	}
}

test_without_privileges_a_deleted_library_keeps_its_names() {
	lose_privileges
	for steps in 'unlinked lib.so' 'memfd lib.so'; do
		rm -f loader
		library lib.so spin
		# shellcheck disable=SC2086 # Several words.
		traced -- ./loader $steps call spin 1000
		assert_ran spin=2001
		rm loader
		host_library lib.so spin
		# shellcheck disable=SC2086
		faults -- ./loader $steps call spin 100
		assert_faults spin 100
	done
}

test_on_the_host_moved_code_keeps_its_names() {
	for how in anonymous memfd; do
		host_library lib.so spin
		faults -- ./loader open ./lib.so move spin $how call spin 100
		assert_faults spin 100
		attached ./loader open ./lib.so move spin $how touch ready wait go call spin 100 touch 'done'
		assert_faults spin 100
	done
}

test_on_the_host_a_file_that_was_gone_too_soon_is_not_mistaken_for_its_successor() {
	host_library lib.so first
	host_library next.so other
	# shellcheck disable=SC2016 # The recorder is stopped until the library has been replaced.
	faults -- sh -c 'kill -STOP $PPID; ./loader open ./lib.so call first 100; rm lib.so; cp next.so lib.so; kill -CONT $PPID'
	assert_faults other 0
	sightline report >out 2>&1
	assert_has out 'lib.so was deleted or replaced before the recorder could read it'
}

test_on_the_host_a_file_that_was_overwritten_too_soon_is_not_mistaken_for_its_successor() {
	host_library lib.so first
	host_library next.so other
	faults -- sh -c 'kill -STOP $PPID; ./loader open ./lib.so call first 100; cp next.so lib.so; kill -CONT $PPID'
	assert_faults other 0
	assert_has <(sightline dump) 'unread,.*/lib.so'
}

# The ring holds less than a third of the samples, and the copy takes about as long as they do.
slow_test_on_the_host_records_are_taken_while_a_large_file_is_copied() {
	host_library lib.so spin
	truncate -s 500M lib.so
	cc -O1 -x c - -o paced -ldl <<-END
		#include <dlfcn.h>
		#include <unistd.h>
		static volatile char pages[4001][65536];
		int main(void) {
			dlopen("./lib.so", RTLD_NOW);
			for (int i = 0; i < 4000; i++) { pages[i + 1][0] = 1; if (i % 4 == 0) usleep(1000); }
		}
	END
	faults -m 64K -- ./paced
	assert_json report.json '.complete'
	assert_faults main 4000
	cmp lib.so "$(stored_copy lib.so)"
}

slow_test_on_the_host_files_that_wait_to_be_copied_leave_descriptors_for_the_copy() {
	local i steps=()
	host_library lib.so spin
	for i in {1..80}; do
		cp lib.so "$i.so"
		steps+=(open "./$i.so")
	done
	truncate -s 100M lib.so
	(
		ulimit -n $((64 + 3 * $(nproc --all)))
		sightline record -q --board host -e page-faults:u -c 1 -- ./loader open ./lib.so "${steps[@]}" call spin 100 2>err
	)
	assert_equal "$(cat err)" ''
	cmp lib.so "$(stored_copy lib.so)"
}

test_on_the_host_an_odd_name_is_found_in_a_running_process() {
	host_library $'two\nlines' spin
	attached ./loader open $'./two\nlines' touch ready wait go call spin 100 touch 'done'
	assert_faults spin 100
	assert_has <(sightline dump) 'two\\x0alines'
}

test_a_process_in_a_container_has_its_own_files() {
	local inside=(unshare --mount --pid --fork sh -c 'mount --bind other.so lib.so && exec "$@"' sh ./loader open ./lib.so)
	need_root
	host_library lib.so outside
	host_library other.so inside
	faults -- "${inside[@]}" call inside 100
	assert_faults inside 100
	attached "${inside[@]}" touch ready wait go call inside 100 touch 'done'
	assert_faults inside 100
}

test_a_short_process_in_a_container_is_reached_through_a_longer_one() {
	need_root
	host_library lib.so outside
	host_library other.so inside
	# The recorder is stopped for all of the loader's life, and the shell is there before and after.
	faults -- unshare --mount sh -c 'mount --bind other.so lib.so; sleep 1; kill -STOP $PPID
		./loader open ./lib.so call inside 100; kill -CONT $PPID; sleep 1; true'
	assert_faults inside 100
}

test_debug_files_are_found_inside_a_container() {
	need_root
	host_library lib.so spin -g
	mkdir inside view
	objcopy --only-keep-debug lib.so inside/lib.debug
	objcopy --strip-all --add-gnu-debuglink=inside/lib.debug lib.so inside/lib.so
	faults -- unshare --mount sh -c 'mount --bind inside view && exec ./loader open view/lib.so call spin 100'
	cmp inside/lib.debug "$(stored_copy inside/lib.debug)"
}

test_the_kernels_symbols_and_the_vdso_are_kept() {
	need_perf_events
	grep -qv '^0* ' <(head -n 1000 /proc/kallsyms) || skip "the kernel hides its addresses"
	sampled perf.data --board host -e cpu-clock -- dd if=/dev/zero of=/dev/null bs=1M count=2000 status=none
	sightline dump >records
	assert_has records 'image.*,\[vdso\]'
	sed -i 's/ [tT] \([a-z]\)/ T kept_\1/' "$SIGHTLINE_STORE/files/$(sed -n 's/.*,\([0-9a-f]\{40\}\),.*kernel.kallsyms.*/\1/p' records)"
	sightline report >out
	assert_has out 'kept_.*kernel'
}
