# shellcheck shell=bash
# A new kind of device, or format, needs nothing but its own files and one row: see tests/toys/.

toys() {
	SIGHTLINE_PLUGIN=$BUILD/sightline-plugin.so "$BUILD/tests/toys/sightline-toys" "$@"
}

# The board etb, with the toy sink in place of its own, and a toy PMU.
make_toy_board() {
	sed 's/arm,coresight-etb10/acme,toy-sink/; /ram-size/d' "$SOURCE/boards/etb.dts" - <<-EOF | dtc -q -o toy.dtb
		/ { pmu@30000000 {
			compatible = "acme,toy-pmu";
			reg = <0x30000000 0x1000>;
			cpus = <&cpu0>, <&cpu1>;
			interrupts = <0 50 4>;
		}; };
	EOF
}

test_a_new_sink_is_drawn_chosen_and_loses_nothing() {
	make_toy_board
	assert_exits 0 toys topology --board toy.dtb
	assert_has out '0-1 +toy0 \(toy sink, 2 KiB\)'
	traced --board etb -- "$GUESTS/known_counts"
	mv report.json wanted.json
	assert_exits 0 toys trace --board toy.dtb --sink toy0 -- "$GUESTS/known_counts"
	sightline report --json >report.json
	assert_nothing_lost
	assert_equal "$(jq .instructions report.json)" "$(jq .instructions wanted.json)"
}

test_a_new_pmu_is_listed_counts_and_marks_what_is_modelled() {
	make_toy_board
	assert_exits 0 toys list --board toy.dtb
	assert_has out 'toy/loads/.*Loads by any of its CPUs'
	assert_exits 0 toys stat --board toy.dtb --json -o stat.json \
		-e toy/loads/,toy/misses/,ld_retired,l1d_cache_refill -- "$GUESTS/known_counts"
	assert_json stat.json '[.events[].count] | .[0] == .[2] and .[1] == .[3] and min > 0'
	assert_json stat.json '[.events[].modelled] == [false, true, false, true]'
}

test_a_new_format_is_offered_and_written() {
	traced -- "$GUESTS/known_counts"
	assert_exits 0 toys export --help
	assert_has out 'toy +one number'
	assert_exits 0 toys export --format toy -o total
	assert_equal "$(cat total)" "$(jq .instructions report.json)"
}

test_every_tree_in_boards_is_built_in() {
	local tree

	for tree in "$SOURCE"/boards/*.dts; do
		assert_exits 0 sightline topology --json --board "$(basename "$tree" .dts)"
		assert_json out '.problems == [] and .model != ""'
	done
}
