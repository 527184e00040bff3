# shellcheck shell=bash
# sightline topology, and boards from users' device trees.

sinks_of() {
	sightline topology --board "$1" --json | jq -r '.cpus | map(.default_sink // "-") | join(" ")'
}

# own_board SED_SCRIPT: compiles a changed copy of the etb board into own.dtb.
own_board() {
	sed -E "$1" "$SOURCE/boards/etb.dts" | dtc -q -O dtb -o own.dtb
}

test_each_cpu_of_each_board_has_its_default_sink() {
	assert_equal "$(sinks_of quad)" "tmc_etr0 tmc_etr0 tmc_etr0 tmc_etr0"
	assert_equal "$(sinks_of juno)" "tmc_etr0 tmc_etr0 tmc_etr0 tmc_etr0 tmc_etr0 tmc_etr0"
	assert_equal "$(sinks_of etb)" "etb0 etb0"
	assert_equal "$(sinks_of per-core-etr)" "tmc_etr0 tmc_etr1 tmc_etr2 tmc_etr3"
	assert_equal "$(sinks_of armv9)" "trbe0 trbe1 trbe2 trbe3"
	assert_equal "$(sinks_of mixed)" "tmc_etr0 tmc_etr1 etb0 -"
	assert_equal "$(sinks_of server | tr ' ' '\n' | uniq -c | xargs)" "48 tmc_etr0 48 tmc_etr1 48 tmc_etr2"
}

test_json_gives_the_path_or_the_reason_for_none() {
	sightline topology --board quad --json >quad.json
	assert_json quad.json '.cpus[2] == {cpu: 2, tracer: "etm2", default_sink: "tmc_etr0",
		path: ["etm2", "funnel1", "funnel2", "tmc_etf0", "replicator0", "tmc_etr0"]}'
	assert_json quad.json '.devices[] | select(.name == "funnel1") | .outputs == [{port: 0, to: "funnel2", to_port: 1}]'
	sightline topology --board mixed --json >mixed.json
	assert_json mixed.json '.cpus[3] == {cpu: 3, tracer: null, default_sink: null, path: [], reason: "it has no tracer"}'
}

test_the_terminal_gets_a_graph_and_the_default_sinks() {
	sightline topology --board quad | tail -n +3 >out
	diff - out <<-EOF
		  etm0 ─┬─ funnel0 ─┬─ funnel2 ─── tmc_etf0 ─── replicator0 ─── tmc_etr0
		  etm1 ─┘           │                           └> tpiu0
		  etm2 ─┬─ funnel1 ─┘
		  etm3 ─┘

		  CPU      Default sink
		  0-3      tmc_etr0 (ETR)
	EOF
	sightline topology --board mixed >out
	assert_has out '^  3 +none: it has no tracer$'
}

test_svg_has_every_device_and_connection_and_keeps_text_as_text() {
	sightline topology --board juno --svg -o juno.svg
	assert_equal "$(grep -c '^<g ' juno.svg) $(grep -c '^<path' juno.svg)" "14 13"
	own_board 's|model = ".*"|model = "<script>\&\\x1b"|'
	sightline topology --board own.dtb --svg >own.svg
	assert_has own.svg '&#60;script&#62;&#38;\\x1b'
	sightline topology --board own.dtb >out
	assert_has out '<script>&\\x1b'
}

test_a_users_tree_is_traced() {
	own_board 's/coresight-etb10/coresight-tmc/'
	assert_equal "$(sinks_of own.dtb)" "tmc_etb0 tmc_etb0"
	traced --board own.dtb --migrate 500ns -- "$GUESTS/branches"
	assert_json report.json '.instructions == 12504'
}

test_a_cycle_a_dangling_port_and_an_unknown_device_are_named() {
	own_board '/funnel_out:/s/&etb_in/\&funnel_in1/'
	assert_exits 0 sightline topology --board own.dtb
	assert_has err 'cycle: funnel0 -> funnel0'
	assert_has out '0-1 +none: it has no path to a sink'

	own_board '/etm1_out:/s/remote-endpoint[^;]*;//'
	assert_exits 0 sightline topology --board own.dtb --json
	assert_json out '.problems[0] == "etm@20001000: dangling port: output 0 is connected to nothing"'
	assert_json out '[.cpus[].default_sink] == ["etb0", null]'

	own_board 's/arm,coresight-dynamic-funnel/acme,mixer/'
	assert_exits 0 sightline topology --board own.dtb
	assert_has err 'funnel@20010000: unknown device "acme,mixer"'
}

test_a_disabled_device_is_left_out() {
	own_board 's/sightline,ram-size.*/status = "disabled";/'
	assert_exits 0 sightline topology --board own.dtb
	assert_has err 'leads to etb@20020000, which is disabled'
}

test_what_is_no_board_gets_one_line() {
	assert_refuses 1 'no board "qaud"; give one of armv9, etb' sightline topology --board qaud
	assert_refuses 1 'none.dtb.*No such file' sightline topology --board none.dtb
	assert_refuses 1 'dtc -O dtb' sightline topology --board "$SOURCE/boards/etb.dts"
	head -c 900 "$BUILD/boards/etb.dtb" >cut.dtb
	assert_refuses 1 'cut.dtb: a damaged device tree' sightline topology --board cut.dtb
	echo '/dts-v1/; / { };' | dtc -q -O dtb -o empty.dtb
	assert_refuses 1 'no CPUs' sightline topology --board empty.dtb
	own_board 's/0x20001000/0x20000000/'
	assert_refuses 1 'etm0 and etm1 are both at 0x20000000' sightline topology --board own.dtb
	sed 's/<1 15 4>/<1 7 4>/' "$SOURCE/boards/armv9.dts" | dtc -q -O dtb -o own.dtb
	assert_refuses 1 'two devices have interrupt 23' sightline topology --board own.dtb
	assert_refuses 2 'choose one' sightline topology --board quad --json --svg
}

slow_test_every_tree_of_debians_kernel_with_coresight_nodes_loads() {
	local root tree
	root=$(outside device-trees)
	while read -r tree; do
		sightline topology --board "$tree" --json 2>>err || fail "$(tail -n 1 err)"
	done < <(find "$root" -name '*.dtb') >all.json
	assert_json all.json 'length > 300 and ([.[] | select(.cpus[0].default_sink)] | length > 100)' --slurp
	# Boards whose layout is well known.
	assert_json all.json '[.[] | select(.source | test("juno|hi6220|apq8016-sbc|sm8450"))
		| .problems == [] and all(.cpus[]; .default_sink == "tmc_etr0")] | length > 5 and all' --slurp

	for tree in juno-r1 hi6220-hikey sm8150-mtp sm8450-qrd; do
		traced --board "$(find "$root" -name $tree.dtb)" --migrate 500ns -- "$GUESTS/branches"
		assert_json report.json '.instructions == 12504'
	done
}

test_a_shared_input_and_a_form_that_does_not_apply_are_named() {
	sed 's/port@1 { reg = <1>;/port@1 {/; s/etr@3000 {/& sightline,form = "ETB";/' "$SOURCE/examples/board.dts" |
		dtc -q -o odd.dtb
	assert_exits 0 sightline topology --board odd.dtb
	assert_has err 'funnel: two outputs lead to input 0'
	assert_has err 'etr@3000: sightline,form "ETB" does not apply; it is taken for a tmc_etr'
}

test_a_property_of_ours_that_nothing_uses_is_refused() {
	local edit
	for edit in 'cpu@1 {/& sightline,return-stak = <8>;' 'cpu@1 {/& sightline,return-stack = "8";' \
		'etr@3000 {/& sightline,ram-size = <0x2000>;' 'etm@1000 {/& sightline,cant-pause;' \
		'pmu {/& sightline,cannot-pause;'; do
		sed "s/$edit/" "$SOURCE/examples/board.dts" | dtc -q -o odd.dtb
		assert_refuses 125 "${edit%% *}: sightline,[a-z-]+ means nothing here" \
			sightline stat --board odd.dtb -- "$GUESTS/exit0"
	done

	sed 's/etr@3000 {/& status = "disabled"; sightline,anything;/' "$SOURCE/examples/board.dts" | dtc -q -o off.dtb
	assert_exits 0 sightline topology --board off.dtb
}
