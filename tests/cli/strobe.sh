# shellcheck shell=bash disable=SC2154
# Strobing: windows that the tracer's own counters open, on a virtual board and under Linux.

# check_strobed CAPTURE ROUNDS SHARE: of the scene "phases", whose three functions are loops alike.
check_strobed() {
	sightline report --json "$1" >report.json 2>err
	assert_nothing_lost
	assert_json report.json '[.completeness.reasons[].name] == ["duty"]'
	assert_json report.json "$(counts_of before inside after | tr ' ' +) | . / ($2 * 12003) / $3 | . > 0.7 and . < 1.3"
	sightline dump --ranges "$1" 2>err | grep -v '^#' | sort -s -k1,1 >ours
	"$TOOLS/opencsd-judge" "$1" | grep -v '^#' | sort -s -k1,1 | cmp - ours
}

test_a_preset_or_a_window_and_a_period_set_the_share() {
	trace_scene phases 300 -e cs_etm/autofdo,preset=2/
	check_strobed perf.data 300 '(1 / 5)'
	trace_scene phases 300 --board armv9 --migrate 20us -e cs_etm/autofdo,strobe_window=700,strobe_period=19/
	check_strobed perf.data 300 '(1 / 20)'
}

test_a_strobed_capture_makes_a_profile_for_a_compiler() {
	aarch64-linux-gnu-gcc -O2 -g -static -o program "$SOURCE/examples/guests/phonebook.c"
	traced -e cs_etm/autofdo,strobe_window=500,strobe_period=4/ -- ./program
	assert_exits 0 sightline export -f llvm-prof -o profile
	assert_has err 'partial, .*periodic windows'
	assert_has profile '^insert:[1-9]'
	assert_exits 0 sightline export -f gcc-afdo -o profile.afdo
	aarch64-linux-gnu-gcc -O2 -fauto-profile=profile.afdo -S "$SOURCE/examples/guests/phonebook.c"
}

test_duty_strobes_tracers_that_cannot_pause() {
	sed 's/compatible = "arm,coresight-etm4x".*/& sightline,cannot-pause;/' "$SOURCE/boards/per-core-etr.dts" |
		dtc -q -o board.dtb
	assert_exits 0 sightline trace --board board.dtb --duty 10 -- "$GUESTS/scenes" phases 300
	assert_has err 'strobes them: 11.1% of the cycles'
	check_strobed perf.data 300 '(1 / 9)'
	assert_json report.json '.completeness.statement | contains("--duty 11.1")'
	assert_refuses 125 'cannot pause' sightline trace --board board.dtb --only inside -- "$GUESTS/scenes" phases 1
}

# refuses_event MESSAGE TERMS [OPTION...]
refuses_event() {
	assert_refuses 125 "$1" sightline trace --board quad -e "cs_etm/$2/" "${@:3}" -- "$GUESTS/exit0"
}

test_terms_that_make_no_strobe_are_refused() {
	refuses_event 'has presets 1 to 9' autofdo,preset=10
	refuses_event 'add the term autofdo' preset=1
	refuses_event 'add the term autofdo' strobe_period=5
	refuses_event 'no configuration has the ID 0x7' configid=7
	refuses_event 'choose one of them' autofdo --duty 5
}

slow_test_stock_perf_strobes_with_a_preset_and_with_parameters_from_configfs() {
	cp "$SOURCE"/tests/vm/{common,strobe}.sh "$GUESTS/scenes" .
	dtc -q -o board.dtb "$SOURCE/tests/vm/three-sinks.dts"
	timeout 800 sightline vm --board board.dtb --hang-after 300s -- sh strobe.sh </dev/null
	check_strobed preset.data 300 '(1 / 5)'
	check_strobed parameters.data 300 '(1 / 20)'
	assert_exits 0 sightline export --trust -f autofdo --binary scenes -o profile preset.data
	assert_has profile '^[0-9a-f]+->[0-9a-f]+:[0-9]{6}$'
}
