# shellcheck shell=bash
# For tests that read captures made to order, which claim to have run tests/guests/loops.S.
#
# A script has one record on each line. pid=, tid=, cpu= and time= hold from where they are given;
# pid= also sets tid, and time goes up by one with each record.
#
#	event NAME				comm NAME [exec]
#	tracer [id= config= idr2= ts_source=]	fork parent=
#	hw-id id= sink=				mmap PATH at= [size= offset= kernel]
#	clock [shift= mult= zero=]		poke HEX at= [kernel]
#	build-id PATH HEX			sample ADDRESS... [kernel user event= period=]
#	foreign AUX_KIND			switch [out] | lost COUNT
#	feature NUMBER HEX			data NAME at= [size= protection=]
#	trace PACKET... [id= | raw] [flags= chunk=BYTES dropped=BYTES unannounced]
#
# Packets: sync, atoms such as EEN, go:ADDRESS, el:LEVEL, tid:N, vmid:N, ts:N and x:HEX.
# Dialects: pipe, records-only, big-endian, zstd=81|83, simpleperf, attr=SIZE, header=VERSION,
# per-thread, timeless, featureless and unfinished. With spe=VERSION [midr=], the first event is
# SPE's, on two CPUs, and raw trace is its data.

# forge [DIALECT...] <SCRIPT: writes perf.data.
forge() {
	"$TOOLS/forge-capture" "$@" >perf.data
}

# forged [DIALECT...] <SCRIPT: also leaves its report in report.json.
forged() {
	forge "$@"
	sightline report --json >report.json
}

# offset_of FUNCTION: where it is in the file of loops.
offset_of() {
	echo $((0x$(symbol_address "$GUESTS/loops" "$1") - 0x400000))
}

# map_loop FUNCTION [PROGRAM]: the start of a line that maps that function at 0x1000.
map_loop() {
	echo "mmap ${2:-$GUESTS/loops} at=0x1000 offset=$(offset_of "$1")"
}

build_id_of() {
	aarch64-linux-gnu-readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# assert_counts 'NAME=INSTRUCTIONS ...': all the functions of report.json, by name.
assert_counts() {
	local got
	got=$(jq -r '[.functions[] | select(.instructions > 0) | "\(.name)=\(.instructions)"] | sort | join(" ")' report.json)
	[ "$got" = "$1" ] || fail "line ${BASH_LINENO[0]}: got '$got', wanted '$1'"
}
