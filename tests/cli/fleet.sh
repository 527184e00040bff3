# shellcheck shell=bash
# Stored profiles and how they merge; and trace as samples with branch stacks.

# capture NAME PATH PACKET...: a capture of loops, installed as PATH, which holds a copy.
capture() {
	cp "$GUESTS/loops" "$2"
	printf '%s\n' tracer "build-id $PWD/$2 $(build_id_of "$2")" "$(map_loop three "$PWD/$2")" \
		"trace sync el:0 ${*:3}" | "$TOOLS/forge-capture" >"$1"
}

three_captures() {
	capture a.data first go:0x1000 EE
	capture b.data second go:0x100c EEE
	capture c.data third go:0x1000 E flags=1
}

merge() {
	sightline export --format profile -o "$@" 2>/dev/null
}

test_a_profile_reports_as_its_capture_does() {
	traced -- "$GUESTS/uses_libc"
	merge one.profile
	sightline report --json one.profile >stored.json
	local same='{source, modelled, instructions, taken_branches, exceptions, gaps, bytes, functions, images}'
	assert_equal "$(jq "$same" stored.json)" "$(jq "$same" report.json)"
	merge again.profile one.profile
	cmp one.profile again.profile
	assert_exits 0 sightline diff --fail-above 0 perf.data one.profile
}

test_merging_is_associative_and_the_order_changes_no_byte() {
	three_captures
	merge all a.data b.data c.data
	merge backwards -j 1 c.data b.data a.data
	merge bc b.data c.data
	merge ca c.data a.data
	merge b b.data
	merge left bc a.data
	rm first second third
	merge right b ca
	cmp all backwards
	cmp all left
	cmp all right
	assert_equal "$(sightline dump all 2>/dev/null | awk '{ print $1, $NF }' | xargs)" \
		'BLOCK taken=3 BLOCK taken=3 EDGE count=3 EDGE count=3'
}

test_copies_of_one_build_are_one_image_found_under_any_of_their_names() {
	three_captures
	merge a a.data
	merge b b.data
	rm first
	sightline report --json a b c.data >report.json
	assert_counts 'five=15 three=9'
	assert_json report.json '(.images | length) == 1'
}

# build_work NAME TURNS [FLAG...]: ./work, whose function NAME runs 2 * TURNS + 2 instructions.
build_work() {
	cat >work.S <<-END
		.globl _start
		.type _start, %function
		_start: bl $1; mov x0, #0; mov x8, #93; svc #0
		.size _start, . - _start
		.type $1, %function
		$1: mov x9, #$2
		1: subs x9, x9, #1; b.ne 1b; ret
		.size $1, . - $1
	END
	aarch64-linux-gnu-gcc -nostdlib -static "${@:3}" -o work work.S
}

# Leaves the reader nothing but what is in the folder.
elsewhere() {
	SIGHTLINE_STORE=$PWD/empty SIGHTLINE_CACHE=$PWD/empty HOME=$PWD/empty sightline "$@"
}

test_a_profile_is_a_baseline_after_a_rebuild_with_or_without_build_ids() {
	local id differences='[.functions[] | [.name, .before, .after]] == [["slow", 2002, 0], ["fast", 0, 202]]'
	for id in sha1 none; do
		build_work slow 1000 -Wl,--build-id=$id
		traced -- ./work
		merge before perf.data
		build_work fast 100 -Wl,--build-id=$id
		traced -- ./work
		merge after perf.data
		elsewhere diff --json before perf.data >diff.json 2>err
		assert_equal "$(cat err)" ''
		assert_json diff.json ".complete and $differences"
		assert_refuses 1 'not the file that was recorded' elsewhere annotate slow before
		rm work
		elsewhere diff --json before after >diff.json
		assert_json diff.json ".complete and $differences"
		elsewhere report --json before after >report.json
		assert_counts '_start=4 _start=4 fast=202 slow=2002'
	done
}

test_an_image_with_no_build_id_is_one_whether_or_not_its_digest_is_given() {
	build_work slow 1000 -Wl,--build-id=none
	traced -- ./work
	merge new perf.data
	# Version 1, with one block: the 4 bytes of the entry point, which ran once.
	python3 - "$PWD/work" >old <<-'END'
		import struct, sys, zlib
		def number(n):
		    return bytes([n & 127 | 128]) + number(n >> 7) if n > 127 else bytes([n])
		entry = struct.unpack_from('<Q', open(sys.argv[1], 'rb').read(), 24)[0] % 0x10000
		data = b'SLCOUNTS\1\1\0' + bytes([9, 0, 9, 0, 1, 1] + [0] * 7) + b'\1\0\0' + sys.argv[1].encode()
		data += b'\0\0\0\0\1' + number(entry) + b'\4\1\0\1\0\0'
		sys.stdout.buffer.write(data + struct.pack('<I', zlib.crc32(data)))
	END
	merge both --trust old new
	merge backwards --trust new old
	merge converted --trust old
	# An export may not read the file for a stranger's profile, but a report may.
	sightline export --format profile -o unchecked old new 2>err
	assert_has err 'work has no build ID.*--trust'
	sightline report --json unchecked >report.json
	assert_counts '_start=5 slow=2002'
	assert_json report.json '.images | length == 1'
	rm work
	elsewhere export --format profile -o later converted new
	cmp both backwards
	cmp both later
	elsewhere report --json both >report.json
	assert_counts '_start=5 slow=2002'
	assert_json report.json '[.images[].build_id] == [null]'
}

test_a_profile_names_what_a_stripped_copy_cannot() {
	build_work slow 1000
	traced -- ./work
	merge named perf.data
	aarch64-linux-gnu-strip work
	elsewhere report --json named >report.json
	assert_counts '_start=4 slow=2002'
	elsewhere annotate slow named >shown
	assert_has shown '1,000 .*subs'
}

test_profiles_of_one_missing_build_each_add_their_names() {
	capture a.data first go:0x1000 EE
	capture b.data first go:0x100c EEE
	capture c.data second go:0x100c E
	merge a a.data
	merge b b.data
	merge c c.data
	rm first second
	elsewhere diff --json a b >diff.json
	assert_json diff.json '[.functions[] | [.name, .before, .after]] == [["five", 0, 15], ["three", 6, 0]]'
	elsewhere report --json a c >report.json
	assert_counts 'five=5 three=6'
}

test_a_profile_keeps_its_losses() {
	three_captures
	merge all a.data c.data
	assert_exits 3 sightline report --json --strict all
	assert_json out '.gaps.lost == 1'
}

test_annotation_and_lines_from_a_profile_are_those_of_its_capture() {
	traced -- "$GUESTS/covered"
	merge counts perf.data
	sightline annotate classify counts >shown
	sightline annotate classify | sed 's/, in 10 calls$//' | diff - shown
	assert_has shown 'value--'
	sightline report --by line --top 0 counts | grep covered.c >shown
	sightline report --by line --top 0 | grep covered.c | diff - shown
	assert_has shown classify
	assert_refuses 1 'holds only counts' sightline report --total counts
}

test_what_a_profile_cannot_answer_is_refused() {
	capture a.data first go:0x1000 EE
	merge a a.data
	assert_refuses 1 'holds only counts' sightline export --format folded -o folded a.data a
	assert_refuses 1 'holds only counts' sightline dump --ranges a
	assert_refuses 2 'knows of no threads' sightline report --pid 1 a
	echo 'sample 0x1000' | forge
	assert_refuses 1 'gives only samples' sightline export --format profile -o none
	[ ! -e none ]
}

test_a_damaged_or_newer_profile_is_refused() {
	capture a.data first go:0x1000 EE
	merge a a.data
	head -c -1 a >cut.profile
	assert_refuses 1 'damaged or cut short' sightline report cut.profile
	sed 's/first/firsT/' a >changed
	assert_refuses 1 'damaged or cut short' sightline report changed
	printf '\11' | dd of=a bs=1 seek=8 conv=notrunc status=none
	assert_refuses 1 'version 9; try a newer' sightline report a
}

# The commands of docs/fleets.md.
test_gnu_parallel_maps_and_reduces_to_the_same_bytes() {
	local i
	mkdir captures parts
	for i in {1..6}; do
		capture "captures/$i.data" "copy$i" go:0x1000 "$(printf 'E%.0s' $(seq "$i"))"
	done
	find captures -name '*.data' | parallel --halt soon,fail=1 sightline export -j 1 --format profile -o '{.}.profile' {}
	find captures -name '*.profile' | parallel -n 4 sightline export --format profile -o 'parts/{#}.profile' {}
	merge fleet.profile parts/*.profile
	merge direct.profile captures/*.data
	cmp fleet.profile direct.profile
	sightline report --json fleet.profile >report.json
	assert_counts three=63
}

test_samples_fall_on_every_nth_instruction_and_stacks_never_span_a_break() {
	printf '%s\n' tracer 'comm loops' "$(map_loop three)" 'trace sync tid:1 go:0x1000 EEE x:04 go:0x100c EE' | forge
	sightline export --trust --format perf-brstack --period 4 -o stacks.data
	assert_equal "$(perf script -i stacks.data -F comm,period,ip,sym,brstack | sed 's,/P/[^ ]*,,g' | xargs)" \
		"loops 4 1000 three 0x1008/0x1000 loops 4 1004 three 0x1008/0x1000 0x1008/0x1000 \
loops 4 1014 five loops 4 1010 five 0x101c/0x100c"
	assert_refuses 1 'give a shorter --period' sightline export --trust --format perf-brstack -o none
	[ ! -e none ]
}

# The two place their samples differently after an interrupt, so the trace must have no checkpoint.
test_branch_stacks_are_those_that_perf_makes_of_the_same_trace() {
	traced --drain switch -- "$GUESTS/known_counts"
	sightline export --format perf-brstack --period 100003 -o ours.data
	stacks() {
		perf script "$@" -F ip,sym,brstack | sed -n '1,16{s,/P/[^ ]*,,g;s/  */ /g;p}'
	}
	stacks -i ours.data >ours
	assert_equal "$(wc -l <ours) $(head -1 ours | wc -w)" '16 66'
	stacks -i perf.data --itrace=i100003il64 | cmp - ours
}

test_samples_cover_every_image_also_one_that_replaces_another() {
	traced -- "$GUESTS/uses_libc"
	sightline export --format perf-brstack --period 7 -o stacks.data
	sightline report --json stacks.data >sampled.json
	assert_json sampled.json ".samples == ($(jq .instructions report.json) / 7 | floor) and .modelled"
	printf '%s\n' tracer "$(map_loop three)" 'trace sync tid:1 go:0x1000 E' "$(map_loop five)" \
		'trace sync tid:1 go:0x1000 E' | forge
	sightline export --trust --format perf-brstack --period 1 -o stacks.data
	assert_equal "$(perf script -i stacks.data -F ip,sym | awk '{ print $2 }' | uniq -c | xargs)" '3 three 5 five'
}

test_create_llvm_prof_reads_the_branch_stacks() {
	need_create_llvm_prof
	cat >hot.c <<-'END'
		#include <stdio.h>
		__attribute__((noinline)) static int step(int n)
		{
			if (n & 1)
				return 3 * n + 1;
			return n / 2;
		}
		int main(void)
		{
			long steps = 0;
			for (int i = 1; i < 1000; i++)
				for (int n = i; n > 1; n = step(n))
					steps++;
			printf("%ld\n", steps);
		}
	END
	aarch64-linux-gnu-gcc -O1 -gdwarf-4 hot.c -o hot
	traced -- ./hot
	sightline export --format perf-brstack --period 1009 -o stacks.data
	create_llvm_prof --binary="$PWD/hot" --profile=stacks.data --out=hot.txt --format=text 2>err
	assert_has hot.txt '^step:[1-9]'
	assert_has hot.txt ' step:[1-9][0-9]*$'
}

test_compilers_get_the_same_from_a_profile_as_from_its_capture() {
	traced -- "$GUESTS/uses_libc"
	merge one.profile
	sightline export --format autofdo --binary uses_libc -o direct perf.data
	sightline export --format autofdo --binary uses_libc -o stored one.profile
	cmp direct stored
}
