# shellcheck shell=bash
# mem and c2c: on the board, and on captures that have only what perf records.
# shellcheck disable=SC2016 # The dollars are jq's.

# memory_of PROGRAM [ARGUMENT...]: leaves its mem report in mem.json, and its c2c report in c2c.json.
memory_of() {
	sightline mem record -q --board quad ${PERIOD:+-c "$PERIOD"} -- "$@"
	sightline mem report --json >mem.json
	sightline c2c report --json >c2c.json
}

scene() {
	PERIOD=256 memory_of "$GUESTS/slow_data" "$1"
}

# assert_busy PATTERN...: for each, one datum has such a name and a good many samples.
assert_busy() {
	local pattern
	for pattern; do
		jq -e --arg pattern "$pattern" '[.data[] | select(.samples >= 25 and (.name | test($pattern)))] | length == 1' \
			mem.json >/dev/null || fail "no $pattern in $(jq -c '[.data[] | [.name, .samples]]' mem.json)"
	done
}

# line_of TEXT FILE
line_of() {
	grep -nF "$1" "$2" | cut -d : -f 1
}

test_a_global_is_named_with_its_field() {
	scene fields
	assert_busy '^particles\[\]\.position\.y$' '^particles\[\]\.mass$' '^remembered$'
	assert_json mem.json '.data[] | select(.name == "particles[].mass") | .stores == .samples and .kind == "global"'
	assert_json mem.json '[.data, .functions, .lines | map(.samples) | add] == [.samples, .samples, .samples]'
	assert_json mem.json '.data | map(.weight) | . == (sort | reverse)'
	assert_equal "$(sightline mem -t store report --json | jq .samples)" "$(jq .stores mem.json)"
}

test_each_thread_has_its_stack_though_one_is_used_twice() {
	scene stacks
	assert_json mem.json '[.data[] | select(.kind == "stack" and .samples > 50)] | length == 3'
}

# Go does the same in its heap.
test_a_stack_that_is_cut_from_a_mapping_does_not_name_the_rest() {
	cat >pool.c <<-'END'
		#include <pthread.h>
		#include <sys/mman.h>
		static void *work(void *data) {
			volatile long local = 0;
			for (int i = 0; i < 30000; i++) local = *(volatile long *)data;
			return 0;
		}
		int main(void) {
			char *pool = mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			pthread_attr_t with;
			pthread_t thread;
			pthread_attr_init(&with);
			pthread_attr_setstack(&with, pool, 1 << 18);
			return pthread_create(&thread, &with, work, pool + (1 << 19)) || pthread_join(thread, 0);
		}
	END
	aarch64-linux-gnu-gcc -O1 -g -pthread -o pool pool.c
	PERIOD=256 memory_of ./pool
	assert_json mem.json '[.data[] | select(.mostly.name == "work" and .samples > 25) | .name[:13]] | sort ==
		["mapping from ", "stack of pool"]'
}

test_a_mapping_is_named_by_its_call_or_its_file() {
	head -c 4096 /dev/zero >input
	scene mappings
	assert_busy '^mapping from mappings at slow_data.c:' '/input$'
}

# One user only loads, and the other only stores, so a sample that is given to the wrong one shows.
test_an_address_that_is_used_again_gets_its_new_name() {
	scene reuse
	assert_json mem.json '[.functions[] | select(.name | IN("scan", "second_user")) | .mostly.name[:20]] | sort ==
		["heap from first_user", "heap from second_use"]'
	assert_json mem.json '(.functions[] | select(.name == "scan") | .mostly.weight == .weight)'
	assert_json mem.json '.data[] | select(.allocated.function == "second_user") | .samples > 200 and .loads < .samples / 10'
}

test_realloc_aligned_blocks_and_those_of_a_parent_are_named() {
	scene allocators
	assert_busy "^heap from resize at slow_data.c:$(line_of 'realloc(words' "$SOURCE/tests/guests/slow_data.c")\$" \
		'^heap from aligned ' '^heap from inherited '
}

test_watching_allocations_changes_no_modelled_figure() {
	local spe=arm_spe/load_filter=1,store_filter=1/
	sightline record --board quad -e $spe -- "$GUESTS/slow_data" reuse 2>plain
	sightline record --board quad -e $spe -d -o watched.data -- "$GUESTS/slow_data" reuse 2>watched
	assert_has <(sightline dump --records watched.data) ALLOCATIONS
	assert_lacks <(sightline dump --records) ALLOCATIONS
	assert_has plain 'instructions ran .* of modelled time'
	assert_equal "$(head -n 1 watched)" "$(head -n 1 plain)"
}

slow_test_cxx_allocations_are_named_by_the_users_call() {
	local flags
	for flags in -O0 '-O2 -static'; do
		# shellcheck disable=SC2086 # Several words.
		aarch64-linux-gnu-g++ -g $flags -o containers "$SOURCE/tests/programs/containers.cc"
		PERIOD=256 memory_of ./containers
		assert_busy '^heap from grow_vector at containers.cc:' '^heap from share_pointer at containers.cc:' \
			'^heap from new_array at containers.cc:' '^shop::shelf.prices$' '^shop::shelf.sold$'
	done
}

slow_test_rust_allocations_are_named_by_the_users_call() {
	local rust
	rust=$(outside rust)
	"$rust/run" rustc --sysroot "$rust/usr" --target aarch64-unknown-linux-gnu -O -g \
		-C linker=aarch64-linux-gnu-gcc "$SOURCE/tests/programs/vectors.rs"
	PERIOD=256 memory_of ./vectors
	assert_busy '^heap from vectors::grow_vector at vectors.rs:' '^heap from vectors::make_box at vectors.rs:' \
		'^vectors::TALLY.hits$' '^vectors::TALLY.misses$'
}

slow_test_the_slow_data_and_the_false_sharing_of_ranking_are_found() {
	local text=$SHARED/cases/ranking/p.c
	need_shared
	aarch64-linux-gnu-gcc -O1 -g -pthread -o p "$text"
	memory_of ./p columns 1
	assert_json mem.json '.data[0] | .name == "matrix" and .mostly.name == "columns"'
	memory_of ./p shuffled 1
	assert_json mem.json ".data[0].name == \"heap from make_list at p.c:$(line_of calloc "$text")\""
	memory_of ./p shared 1
	assert_json c2c.json '.lines | length == 1 and (.[0] | .name == "counters" and .sharing == "false")'
	assert_json c2c.json '.lines[0].offsets | map(select(.samples > 10)) |
		map(.field) == ["counters[0]", "counters[1]"] and .[0].tid != .[1].tid'
	memory_of ./p sharepad 1
	assert_json c2c.json '.samples > 1000 and .lines == []'
}

test_false_sharing_names_fields_threads_and_the_lines_of_atomics() {
	scene false
	assert_json c2c.json '.lines[0] | .sharing == "false" and (.name | startswith("tally"))'
	assert_json c2c.json '.lines[0].offsets | map(select(.writes and .samples > 10)) |
		map(.field) == ["tally.hits", "tally.misses"] and .[0].tid != .[1].tid'
	sightline c2c report >out
	assert_has out "0 write .* tally.hits .* slow_data.c:$(line_of __atomic_fetch_add "$SOURCE/tests/guests/slow_data.c") in add"
}

test_copies_of_one_atomic_are_named_once() {
	cat >twice.c <<-'END'
		#include <pthread.h>
		static _Atomic long count;
		static pthread_barrier_t both;
		__attribute__((noipa)) static void *add(void *unused) {
			pthread_barrier_wait(&both);
			for (int i = 0; i < 45000; i++) { count++; count++; }
			return unused;
		}
		int main(void) {
			pthread_t thread;
			pthread_barrier_init(&both, 0, 2);
			return pthread_create(&thread, 0, add, 0) || add(0) || pthread_join(thread, 0);
		}
	END
	aarch64-linux-gnu-gcc -O1 -g -pthread -o twice twice.c
	sightline c2c record -q --board quad --repeatable -c 256 -- ./twice
	sightline c2c report >out
	assert_has out '  twice.c:6 in add, through __aarch64_'
	assert_lacks out 'in add or '
}

test_true_sharing_of_a_heap_block() {
	scene true
	assert_json c2c.json '.lines[0] | .sharing == "true" and (.name | startswith("heap from true_sharing")) and
		([.offsets[] | select(.offset == 16 and .writes) | .tid] | unique | length == 2)'
}

test_processes_share_a_line_only_through_a_shared_mapping() {
	PERIOD=256 memory_of "$GUESTS/neighbours" shared 8
	assert_json c2c.json '.lines[0] | .sharing == "false" and ([.offsets[].pid] | unique | length == 2)'
	PERIOD=256 memory_of "$GUESTS/neighbours" private 8
	assert_json c2c.json '.lines == []'
}

test_a_stored_capture_still_has_its_allocations() {
	sightline mem report --json "$SOURCE/tests/stored/allocations-1.data" >mem.json 2>err
	assert_json mem.json 'any(.data[]; .kind == "heap" and .samples > 5)'
}

test_record_keeps_only_the_accesses_that_are_asked_for() {
	sightline mem record -q --board quad -c 256 -t load --ldlat 30 -- "$GUESTS/bottlenecks" memory
	sightline mem report --json >mem.json
	assert_json mem.json '.samples > 0 and .stores == 0 and all(.data[]; .weight + .issue_latency >= 30 * .samples)'
}

test_mistakes_are_explained() {
	assert_refuses 2 "'sightline mem record -- PROGRAM'" sightline mem
	assert_refuses 2 'use data, function or line' sightline mem report -s dso
	assert_refuses 125 'has no SPE' sightline c2c record --board etb -- "$GUESTS/exit0"
	assert_refuses 1 "record with 'sightline mem record'" sightline mem report "$SOURCE/tests/stored/perf-1.data"
	assert_refuses 1 "record with 'sightline c2c record'" sightline c2c report "$SOURCE/tests/stored/perf-1-samples.data"
}

test_annotate_shows_latency_and_misses_beside_each_instruction() {
	scene fields
	sightline annotate --json scan >annotate.json
	# A hit takes 4 cycles, but a sample may fall on one of the first round's misses.
	assert_json annotate.json '[.functions[0].code[] | select(.latency)] |
		length == 1 and (.[0] | .latency >= 4 and .latency < 20 and (.text | startswith("ldr")))'
	sightline annotate --asm scan >out
	assert_has out 'l1d-miss.* Latency +Issue +Address'
	assert_has out ' [0-9]+\.[0-9] +[0-9]+\.[0-9] +[0-9a-f]+  ldr'
}

test_annotate_has_the_mispredictions_that_report_finds_in_branch_stacks() {
	sightline record -q --board quad -b -c 2000 -- "$GUESTS/slow_data" reuse
	sightline report -b --json | jq '[.branches[] | select(.from.name == "scan")] | [map(.records), map(.mispredicted) | add]' >wanted
	sightline annotate --json scan | jq '.functions[0].code | [map(.records), map(.mispredicted) | add]' | diff - wanted
	assert_json wanted '.[0] > 100'
}

# Captures as perf makes them

# little_endian VALUE SIZE
little_endian() {
	local i
	for ((i = 0; i < $2; i++)); do printf %02x $(($1 >> 8 * i & 255)); done
}

# accesses COUNT TID TIME ADDRESS peer|dram|hit|store|miss: a line for forge, with one at each other time.
accesses() {
	local -A packets=([peer]=4900420e4309 [dram]=4900420e430e [hit]=490042064300 [store]=49014206 [miss]=4901420e)
	local fixed i
	fixed=b0$(little_endian 0x1000 7)8064$(little_endian "$2" 4)986400990a00${packets[$5]}b2$(little_endian "$4" 8)
	printf 'trace raw'
	for ((i = 0; i < $1; i++)); do printf ' x:%s71' "$fixed" && little_endian $(($3 + 2 * i)) 8; done
	echo " cpu=$(($2 % 2))"
}

two_threads() {
	cat <<-END
		clock
		comm server pid=7
		$(map_loop three)
		data [stack] at=0x7f0000
		data //anon at=0x500000 size=0x10000 protection=0
		data //anon at=0x501000 size=0xf000
		fork tid=8 parent=7
	END
}

test_perfs_mappings_name_stacks_files_and_the_heap_at_each_time() {
	forge spe=1 <<-END
		$(two_threads)
		data [heap] at=0x600000 tid=7
		data /first.db at=0x700000
		data /second.db at=0x700000 time=2000
		$(accesses 1 8 1000 0x7f0010 hit)
		$(accesses 2 7 1100 0x50ff00 hit)
		$(accesses 3 7 1200 0x600000 peer)
		$(accesses 4 7 1300 0x700008 dram)
		$(accesses 5 7 2300 0x700008 store)
		$(accesses 6 7 2400 0x900000 hit)
	END
	sightline mem report --json >mem.json
	assert_json mem.json '[.data[] | [.name, .samples]] == [["[unknown]", 6], ["/second.db", 5], ["/first.db", 4],
		["[heap]", 3], ["stack of server (8)", 2], ["stack of server (7)", 1]]'
	assert_json mem.json '.served == {l1: 9, l2: 0, l3: 0, peer: 3, dram: 4, remote: 0, unknown: 0} and .stores == 5'
	perf script -f --itrace=M -F weight 2>perf.err | awk '{ sum += $1 } END { print sum }' >theirs
	assert_equal "$(jq '.weight + .issue_latency' mem.json)" "$(<theirs)"
}

# verdict_of TIME OFFSET KIND TIME OFFSET KIND: of ten accesses by each of two threads.
verdict_of() {
	forge spe=2 <<-END
		$(two_threads)
		$(accesses 10 7 "$1" $((0x600000 + $2)) "$3")
		$(accesses 10 8 "$4" $((0x600000 + $5)) "$6")
	END
	sightline c2c report --json | jq -r '.lines[0].sharing // "none"'
}

test_a_line_is_contended_only_if_it_is_written_while_it_is_shared() {
	assert_equal "$(verdict_of 100 0 store 101 8 peer)" false
	assert_equal "$(verdict_of 100 8 store 101 8 peer)" true
	assert_equal "$(verdict_of 100 0 miss 101 8 miss)" false
	assert_equal "$(verdict_of 100 0 miss 900 8 miss)" none
	assert_equal "$(verdict_of 100 0 store 101 64 peer)" none
	assert_equal "$(verdict_of 100 0 store 101 8 hit)" none
}

# verdict_beside_a_lock READS: two threads write a word 10 times each, and read a constant beside it.
verdict_beside_a_lock() {
	forge spe=2 <<-END
		$(two_threads)
		$(accesses "$1" 7 100 0x600010 peer)
		$(accesses "$1" 8 101 0x600010 peer)
		$(accesses 10 7 300 0x600000 store)
		$(accesses 10 8 301 0x600000 store)
	END
	sightline c2c report --json | jq -r '.lines[0].sharing'
}

test_a_mutex_is_truly_shared_though_a_constant_in_it_takes_the_transfers() {
	assert_equal "$(verdict_beside_a_lock 10)" true
	assert_equal "$(verdict_beside_a_lock 30)" false
}

test_reading_alone_is_no_contention_but_a_capture_of_loads_cannot_tell() {
	local readers
	readers="$(two_threads)
		$(accesses 10 7 100 0x600000 peer)
		$(accesses 10 8 101 0x600008 peer)"
	forge spe=2 <<<"$readers"
	assert_refuses 1 'but no stores' sightline c2c report
	printf '%s\n' "$readers" "$(accesses 1 7 200 0x700000 store)" | forge spe=2
	sightline c2c report --json >c2c.json
	assert_json c2c.json '.samples == 21 and .lines == []'
}
