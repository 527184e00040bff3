# shellcheck shell=bash
# Files that were written once keep opening. tests/stored/README.md says what they are.

STORED=$SOURCE/tests/stored

test_files_that_were_written_before_still_read() {
	local file wanted
	for file in "$STORED"/*; do
		case ${file##*/} in
		README.md | *.txt | baseline-* | *-crash.* | allocations-*) continue ;;
		*-generated.*) wanted='.instructions == 21 and .functions[0].instructions == 18' ;;
		*-split.*) wanted='.instructions == 603' ;;
		*.apc | *-samples.*) wanted='.samples == 20 and .functions[0].samples == 20' ;;
		*) wanted='.instructions == 2005 and .functions[0].instructions == 2005' ;;
		esac
		sightline report --json --strict --sysroot "$STORED/snapshot-1" "$file" >report.json
		assert_json report.json "$wanted"' and .functions[0].name == "_start"'
	done
}

test_a_stored_profile_of_version_2_needs_no_program() {
	sightline report --json --strict "$STORED/profile-2.profile" >report.json
	assert_counts _start=2005
}

test_a_stored_bundle_has_its_dwo_file() {
	sightline export --format llvm-prof -o profile "$STORED/bundle-1-split.tar"
	assert_has profile ': inner:'
}

test_a_stored_bundle_has_its_callers_and_its_signal() {
	sightline last --json "$STORED/bundle-1-crash.tar" >last.json
	assert_json last.json '[.stack[].name] == ["_start", "outer", "inner"] and .signal == "SIGSEGV"'
}

# Where the version of the CoreSight header is: after the start of record 70, and its kind, 3.
coresight_version_at() {
	echo $(($(LC_ALL=C grep -obUaPm 1 '(?s)F\0{5}..\x03\0{7}' "$1" | cut -d : -f 1) + 16))
}

# byte_at FILE OFFSET
byte_at() {
	echo $(($(od -An -tu1 -j "$2" -N 1 "$1")))
}

# set_byte FILE OFFSET BYTE
set_byte() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_each_version_that_is_written_today_is_stored() {
	local format protocol
	traced --board etb -- "$GUESTS/exit0"
	for format in bundle profile snapshot; do
		sightline export --format $format -o $format
	done
	sightline record --board etb -o usual.apc -- "$GUESTS/exit0"
	protocol=$(grep -oP 'protocol="\K\d+' usual.apc/captured.xml)
	ls "$STORED/perf-$(byte_at perf.data "$(coresight_version_at perf.data)").data" \
		"$STORED/facts-$(sightline dump | sed -n 's/.* FACT name=version value=//p').data" \
		"$STORED/bundle-$(tar -xOf bundle sightline-bundle).tar" \
		"$STORED/profile-$(byte_at profile 8).profile" \
		"$STORED/snapshot-$(sed -n 's/^version=\(.*\)\.0$/\1/p' snapshot/snapshot.ini)/snapshot.ini" \
		"$STORED/apc-$protocol.apc" >/dev/null
}

test_a_file_of_a_later_version_is_refused_by_name() {
	local file
	cp -r "$STORED"/{perf-1.data,facts-1.data,bundle-1.tar,profile-1.profile,snapshot-1,apc-950.apc} .
	set_byte perf-1.data "$(coresight_version_at perf-1.data)" '\x09'
	set_byte facts-1.data $(($(LC_ALL=C grep -obUaP 'version\x001' facts-1.data | cut -d : -f 1) + 8)) 9
	set_byte bundle-1.tar 512 9
	set_byte profile-1.profile 8 '\x09'
	sed -i 's/^version=1/version=9/' snapshot-1/snapshot.ini
	sed -i 's/<captured version="1"/<captured version="9"/' apc-950.apc/captured.xml
	for file in *; do
		assert_refuses 1 "$file .*version.*newer Sightline" sightline report "$file"
	done
}
