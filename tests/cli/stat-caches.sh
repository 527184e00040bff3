# shellcheck shell=bash
# Miss counts against what the geometry predicts. On quad, lines are 64 bytes; the L1 is 64 KiB in 4
# ways, the L2 1 MiB in 8, and the TLB has 48 pages.

# walk BOARD MODE BYTES STRIDE ROUNDS
walk() {
	stat_json --board "$1" -e l1d_cache_refill,l2d_cache_refill,l1d_tlb_refill,l1d_cache_wb \
		-- "$GUESTS/memory_walk" "${@:2}"
}

# Starting up misses a few hundred times.
assert_few() {
	[ "$1" -lt $((${2:-0} + 2000)) ] || fail "line ${BASH_LINENO[0]}: $1 misses"
}

test_a_chase_that_fits_the_l1_hits() {
	walk quad chase 32768 64 1000
	assert_few "$(count_of 0)"
}

test_a_chase_that_fits_only_the_l2_misses_the_l1_every_time() {
	walk quad chase 131072 64 200
	assert_near "$(count_of 0)" $((2048 * 201)) 2
	assert_few "$(count_of 1)" 2048
	assert_few "$(count_of 2)"
}

test_a_chase_that_fits_nowhere_misses_everywhere() {
	walk quad chase 4194304 64 3
	for event in 0 1; do
		assert_near "$(count_of $event)" $((65536 * 4)) 2
	done
}

test_a_stream_misses_once_a_line_and_once_a_page() {
	quad_with '/ { sightline,small-pages; };'
	walk board.dtb read 8388608 32 2
	assert_near "$(count_of 0)" $((131072 * 2)) 2
	assert_near "$(count_of 1)" $((131072 * 2)) 2
	assert_near "$(count_of 2)" $((2048 * 2)) 2
	assert_few "$(count_of 3)"
}

# Only its start, which is not aligned, has small pages: fewer than 512.
test_a_large_array_gets_huge_pages() {
	walk quad read 8388608 4096 8
	assert_few "$(count_of 2)" $((512 * 8))
}

# neighbours KIND DISTANCE
neighbours() {
	stat_json -e cycles,l1d_cache_inval -- "$GUESTS/neighbours" "$@"
}

test_false_sharing_costs_threads_and_processes_that_share_memory() {
	local apart kind
	neighbours threads 64
	apart=$(count_of 0)
	assert_few "$(count_of 1)"
	for kind in threads shared; do
		neighbours $kind 8
		(($(count_of 0) > 2 * apart && $(count_of 1) > 5000)) || fail "$kind: $(cat stat.json)"
	done
	neighbours private 8
	assert_near "$(count_of 0)" "$apart" 20
}

test_false_sharing_costs_ordinary_stores_too() {
	local apart
	neighbours ordinary 64
	apart=$(count_of 0)
	neighbours ordinary 8
	(($(count_of 0) > 3 * apart / 2)) || fail "$(count_of 0) cycles against $apart"
}

# Cachegrind has no prefetcher, and its last level is indexed by virtual address, so only L1 is alike.
slow_test_misses_agree_with_cachegrind_on_the_hosts_build() {
	command -v valgrind >/dev/null || skip "it needs valgrind"
	cc -O1 -o native "$SOURCE/tests/guests/table_lookups.c"
	local core geometry
	for core in neoverse-n1=65536,4,64 cortex-a72=32768,2,64; do
		geometry=${core#*=}
		valgrind -q --tool=cachegrind --cache-sim=yes --D1="$geometry" --cachegrind-out-file=counts ./native
		stat_json --core "${core%=*}" -e l1d_cache_refill -- "$GUESTS/table_lookups"
		assert_near "$(count_of 0)" "$(awk '/^summary/ { print $6 + $9 }' counts)" 3
	done
}

test_a_stream_of_stores_writes_every_line_back() {
	walk quad write 4194304 32 4
	assert_near "$(count_of 3)" $((65536 * 4)) 2
}

test_one_line_too_many_in_a_set_misses_every_time() {
	walk quad read $((4 * 16384)) 16384 50000
	assert_few "$(count_of 0)"
	walk quad read $((5 * 16384)) 16384 50000
	assert_near "$(count_of 0)" 250000 2
}

test_a_pair_across_two_lines_misses_both() {
	walk quad pairs 4194304 128 4
	assert_near "$(count_of 0)" $((65536 * 4)) 2
}

slow_test_misses_do_not_depend_on_the_version_of_qemu() {
	use_qemu_version 10.2
	walk quad pairs 4194304 128 4
	assert_near "$(count_of 0)" $((65536 * 4)) 1
}

test_the_geometry_comes_from_the_device_tree() {
	quad_with '&cpu0 { d-cache-size = <262144>; d-cache-line-size = <128>; d-cache-sets = <512>; };'
	walk board.dtb chase 131072 64 200
	assert_few "$(count_of 0)" 1024
	walk board.dtb read 4194304 32 4
	assert_near "$(count_of 0)" $((32768 * 4)) 2
}

test_what_a_tree_leaves_out_is_typical_of_its_cores() {
	quad_with '&cpu0 { compatible = "acme,rocket"; /delete-property/ next-level-cache; };
		&cpu1 { compatible = "arm,cortex-a53"; d-tlb-sets = <16>; };
		&cpu2 { compatible = "arm,cortex-a72"; i-cache-size = <32768>; };
		&l3 { cache-size = <0>; };'
	walk board.dtb chase 524288 64 4
	assert_near "$(count_of 0)" $((8192 * 5)) 2
	assert_few "$(count_of 1)" $((8192 * 3 / 2)) # Most of it stays in an N1's L2.
}

test_the_latency_of_memory_comes_from_the_device_tree() {
	quad_with '/ { sightline,memory-nanoseconds = <500>; }; &l3 { cache-size = <65536>; };'
	stat_json --board board.dtb -e cycles -- "$GUESTS/memory_walk" chase 8388608 64 1
	assert_near "$(count_of 0)" $((131072 * 1000)) 10
	quad_with '&l3 { sightline,nanoseconds = <0>; };'
	assert_refuses 1 'l3-cache: sightline,nanoseconds must be from 1 to' sightline list --board board.dtb
}

test_an_impossible_geometry_is_refused() {
	local property
	for property in d-cache-sets=100 i-cache-line-size=0 d-cache-size=0xffffffff d-tlb-size=0 \
		sightline,branch-counters=3 sightline,branch-history=65; do
		quad_with "&cpu1 { ${property%=*} = <${property#*=}>; };"
		assert_refuses 1 "cpu@1: .*${property%=*}" sightline list --board board.dtb
	done
}
