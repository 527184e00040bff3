# shellcheck shell=bash
# sightline doctor. What only a real arm64 kernel can lack is in tests/unit/session/doctor/doctor.c.

test_a_sound_board_can_do_everything() {
	assert_exits 0 sightline doctor --board quad --json
	assert_json out '[.count, .sample, .trace, .spe, .branches] | all(.available and .findings == [])'
}

test_a_cpu_that_cannot_be_traced_is_named() {
	assert_exits 0 sightline doctor --board mixed
	assert_has out 'trace +yes, but'
	assert_has out 'CPU 3: it has no tracer'
}

test_a_missing_qemu_is_the_cause_of_every_no() {
	assert_exits 1 env -i HOME="$PWD" PATH=/absent "$BUILD/sightline" doctor --board quad --json
	assert_json out '[.count, .sample, .trace] | all((.available | not) and (.findings[0] | test("doctor --fix")))'
}

test_a_qemu_that_refuses_our_plugin_is_named() {
	cat >qemu <<-'EOF'
		#!/bin/sh
		case $* in *--version) exec echo "qemu-aarch64 version 99.0.0" ;; esac
		exit 1
	EOF
	chmod +x qemu
	assert_exits 1 env SIGHTLINE_QEMU=./qemu sightline doctor --board quad
	assert_has out 'before it had loaded our plugin'
}

test_a_failing_run_gives_the_same_diagnosis() {
	[ ! -e /sys/bus/event_source/devices/cs_etm ] || skip "this machine can trace"
	assert_exits 1 sightline doctor --json
	jq -r '.trace.findings[0]' out >cause
	assert_refuses 125 'no cs_etm PMU' sightline trace --board host -- true
	assert_equal "$(cat err)" "sightline: $(cat cause)"
}
