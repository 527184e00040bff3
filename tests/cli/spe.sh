# shellcheck shell=bash
# Arm SPE, in perf.data and as a bare dump, with perf as the judge.

# An awk function: packet(HEADER, VALUE, SIZE) is a packet in hexadecimal.
SPE_PACKET='function packet(header, value, size) {
	for (; size--; value = int(value / 256)) header = header sprintf("%02x", value % 256)
	return header
}'

# spe_trace COUNT FIRST_TIME [TID]: a line for forge, with varied loads, stores and branches of loops.
spe_trace() {
	awk -v count="$1" -v time="$2" -v tid="${3:-}" "$SPE_PACKET"'
	BEGIN {
		split("0 8 9 10 11 12 13 14", sources)
		srand(time)
		printf "trace raw"
		for (i = 0; i < count; i++) {
			kind = int(rand() * 3)
			printf " x:%s80", packet("b0", 4096 + 4 * int(rand() * 9), 7)
			if (tid) printf "%s", packet("64", tid, 4)
			printf "%s", packet("99", i % 7, 2) packet("98", 10 + i % 500, 2)
			if (kind == 2) {
				printf "4a01%s", packet("52", 2 + 128 * (rand() < .3), 2) packet("b1", 4096, 7) "80"
			} else {
				events = 22 + 8 * (rand() < .4) + 32 * (rand() < .2) + 768 * (rand() < .1) + 1024 * (rand() < .1)
				printf "%s", packet("49", kind, 1) packet("52", events, 2) packet("9a", 1, 2)
				printf "%s", packet("b2", 65536 + 8 * i, 8) packet("b3", 8 * i + 8, 8)
				if (!kind) printf "%s", packet("43", sources[1 + i % 8], 1)
			}
			printf "0000%s", packet("71", time + i, 8)
		}
		printf " time=%d\n", time + count
	}'
}

# Two processes, which have other code at the same address, on two CPUs.
spe_script() {
	cat <<-END
		event arm_spe_0//
		clock
		comm one pid=7
		$(map_loop three)
		comm two pid=8
		$(map_loop five)
		$(spe_trace 1500 1000 7) cpu=0 pid=7
		$(spe_trace 700 1200 8) cpu=1 pid=8
		$(spe_trace 300 5000 8) cpu=0
	END
}

# assert_functions_are_perfs PERF...: for every event, in perf.data.
assert_functions_are_perfs() {
	local event name
	"$@" script -f --itrace=i1ifmtab -F event,ip,sym >listed 2>perf.err
	for event in arm_spe_0 l1d-miss llc-miss tlb-miss remote-access branch-miss; do
		name=${event/arm_spe_0/instructions}
		# Newer perfs give all branches in its place.
		[[ $event != branch-miss || $("$@" --version) == *' 6.1.'* ]] || continue
		awk -v event="$name:" '$1 == event { n[$3]++ } END { for (f in n) print f, n[f] }' listed |
			grep -E '^(three|five|private) ' | sort >theirs
		jq -r --arg event "$event" '.events[] | select(.name | rtrimstr("//") == $event) |
			.functions[] | "\(.name) \(.samples)"' report.json |
			grep -E '^(three|five|private) ' | sort >ours
		assert_has theirs '^five '
		diff ours theirs || fail "the samples of $event differ"
	done
}

test_each_function_has_the_samples_that_perf_gives_it() {
	spe_script | forged spe=1
	assert_json report.json '.samples == 2500 and .complete and .events[0].count == 2500 * 1024'
	assert_functions_are_perfs perf
}

slow_test_a_current_perf_agrees_on_both_versions_of_the_header() {
	local current version
	current=$(outside current)
	for version in 1 2; do
		spe_script | forged spe=$version
		assert_functions_are_perfs "$current/run" perf
	done
}

test_loads_and_stores_have_perfs_addresses_latency_and_source() {
	spe_script | forge spe=1
	perf script -f --itrace=M -F tid,addr,data_src,weight,phys_addr,ip 2>perf.err |
		awk '{ print $1, $2, $3, $(NF - 3), $NF }' | sort >theirs
	sightline dump | sed -nE 's/^SPE .* address=0x(\w+) physical_address=0x(\w+) total_latency=(\w+) .* data_source=0x(\w+) \[.*\/(\w+) .*/\5 \1 \4 \3 \2/p' |
		sort >ours
	(($(wc -l <ours) > 1500)) || fail 'too few accesses'
	# Later perfs set more of the source's bits, such as that nothing is known of snooping.
	[[ $(perf --version) == *' 6.1.'* ]] || sed -i -E 's/ \w+( \w+ \w+)$/\1/' ours theirs
	diff <(sort ours) <(sort theirs) >difference || fail "$(head difference)"
}

test_every_dialect_of_spe_reads_alike() {
	local dialect
	spe_script >lines
	forge spe=1 <lines
	sightline dump | grep ^SPE >wanted
	for dialect in spe=2 'spe=1 pipe' 'spe=2 big-endian' 'spe=2 zstd=81'; do
		# shellcheck disable=SC2086 # Several words.
		forge $dialect <lines
		sightline dump | grep ^SPE | cmp - wanted
	done
}

test_the_core_decides_what_a_source_means() {
	local load=b00010000000000080490042064308 version midr
	for version in 1 2; do
		for midr in 0x410fd400:0x400000442 0xc00fac30:0x200000142 0x480fd010:0x142; do
			echo "trace raw x:${load}01" | forge spe=$version midr=${midr%:*}
			sightline dump | sed -nE 's/.*data_source=(\w+).*/\1/p' >source
			assert_equal $(($(<source) & ~0x100000)) $((${midr#*:}))
		done
	done
}

test_without_context_packets_the_switches_say_who_ran() {
	forged spe=2 <<-END
		clock
		switch pid=7 time=100
		switch out time=1009
		switch pid=8 time=1010
		$(spe_trace 30 1000)
	END
	assert_json report.json '[.events[0].threads[] | [.tid, .samples]] | sort == [[7, 10], [8, 20]]'
	assert_equal "$(sightline report --json --tid 8 | jq .samples)" 20
}

test_with_no_clock_a_record_is_of_its_fragments_thread() {
	local dialect
	for dialect in plain per-thread timeless; do
		printf '%s\n' "$(map_loop three) pid=7" "$(spe_trace 30 1000)" | forged spe=2 $dialect
		assert_json report.json '[.events[0].threads[] | [.tid, .samples]] == [[7, 30]] and any(.functions[]; .name == "three")'
	done
}

test_collisions_and_truncation_are_losses() {
	forged spe=2 <<-END
		$(spe_trace 5 100) flags=8
		$(spe_trace 5 200) flags=9
		$(spe_trace 5 300) x:b000100000000000804900 flags=5
		$(spe_trace 5 400) unannounced
	END
	assert_json report.json '.samples == 20 and .collisions == 2 and .truncations == 2 and
		.gaps.lost == 4 and .gaps.corrupt == 0 and (.complete | not)'
	assert_exits 3 sightline report --strict
	assert_has out 'collided in 2 fragments'
	assert_has out 'buffer was full 2 times'
}

test_other_samples_are_read_beside_the_records() {
	forged spe=2 <<-END
		event arm_spe_0//
		event other
		clock
		$(map_loop three)
		sample 0x1000 event=1
		$(spe_trace 5 100)
		sample 0x1000 event=1
	END
	assert_json report.json '.samples == 7 and [.events[:2][].samples] == [5, 2]'
}

test_a_snapshot_gives_all_its_records() {
	echo "$(spe_trace 5 100) flags=2" | forged spe=2
	assert_json report.json '.samples == 5 and .gaps.lost == 0'
}

test_the_views_work_on_spe() {
	spe_script | forge spe=2
	sightline annotate five >out 2>err
	assert_has out 'nop'
	sightline export --trust --format folded --event l1d-miss -o folded 2>err
	assert_has folded 'five [0-9]+$'
	# This one reads in order of time.
	sightline export --trust --format perfetto -o timeline 2>err
	grep -q five timeline
	sightline export --trust --format bundle -o bundle 2>err
	assert_equal "$(sightline report --json bundle | jq .samples)" 2500
}

test_a_bare_dump_is_named_by_its_image() {
	make_inputs spe
	sightline report --json --raw spe --image "$GUESTS/loops@$((0x1000 - $(offset_of three)))" spe/three >report.json
	assert_json report.json '[.events[0].functions[] | [.name, .samples]] == [["three", 2], ["five", 1]]'
	sightline dump --raw spe --register MIDR_EL1=0x410fd0c0 spe/three >out 2>err
	assert_has out 'total_latency=12 issue_latency=4 translation_latency=1 .* data_source=0x1a'
	assert_refuses 2 'give MIDR_EL1' sightline dump --raw spe --register TRCIDR0=1 spe/three
}

test_damage_to_any_byte_costs_at_most_its_record() {
	local real=$SHARED/captures/spe/quipper-two-records.spe at byte
	need_shared
	for at in {0..63}; do
		for byte in ff 72; do
			cat "$real"
			head -c "$at" "$real"
			printf %b "\\x$byte"
			tail -c +$((at + 2)) "$real"
		done
	done >damaged
	sightline dump --raw spe "$real" 2>err | grep ^SPE >good
	sightline dump --raw spe damaged 2>err >out
	assert_equal "$(grep -cFx "$(tail -n 1 good)" out)" 256
	(($(grep -cFx "$(head -n 1 good)" out) >= 128)) || fail 'a whole record was lost'
	assert_has err 'corrupt'
}

test_real_records_have_the_packets_that_perf_dumps() {
	local file
	need_shared
	for file in "$SHARED"/captures/spe/*.wrapped.data; do
		perf report -D -i "$file" 2>perf.err | sed -nE '/ARM SPE data/,$ s/^\.  0*(\w+):  (\w\w )+ *(.*)/\1 \3/p' |
			sed -E 's/ +$//; s/ (PC|TGT) (\w+) (el.) ns=1/ \1=\2,\3/; s/ LAT (\w+) (\w+)/ \2=\1/; s/ CONTEXT (\w+) (el.)/ context_\2=\1/
				s/ PA (\w+).*/ physical_address=\1/; s/ EV (.*)/ events=\L\1/; s/ LD GP-REG/ load=0x0/
				s/ B COND$/ branch=0x1/; s/ B IND$/ branch=0x2/; s/ B$/ branch=0x0/; s/ PC/ pc/; s/ TGT/ target/
				s/ TOT/ total_latency/; s/ ISSUE/ issue_latency/; s/ XLAT/ translation_latency/; s/ VA / address=/
				s/ DATA-SOURCE / source=/; s/ TS / timestamp=/; s/ END/ end/; s/ /,/2g; / PAD/d' >theirs
		# perf leaves the top byte of a kernel's address out.
		sightline dump --packets "$file" 2>err | awk '$4 != "padding" { sub(/0xffff/, "0xff", $4); print $2, $4 }' >ours
		assert_has theirs ' pc='
		diff ours theirs
	done
}

slow_test_records_are_indexed_alike_on_any_number_of_threads() {
	local piece
	piece="$(spe_trace 2000 1000 7) x:ffff"
	{
		echo "$(map_loop three) pid=7"
		for _ in {1..100}; do echo "$piece"; done
	} | forge spe=2
	(($(stat -c %s perf.data) > 8 << 20)) || fail 'the capture is too small for two threads'
	sightline report --json -j 1 >one.json
	sightline report --json -j 4 | cmp - one.json
	assert_json one.json '.samples == 200000 and .gaps.corrupt > 0'
}
