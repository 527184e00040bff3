# shellcheck shell=bash
# The shared library keeps what was released: packaging/sightline.abi.

slow_test_the_abi_still_holds_all_that_was_recorded() {
	"$SOURCE/scripts/check-abi" "$BUILD"
}

test_every_public_function_is_recorded() {
	diff <(nm -D --defined-only "$BUILD/libsightline.so" | awk '$2 != "A" { print $3 }' | sort) \
		<(grep -oP "elf-symbol-id='\K[^']+" "$SOURCE/packaging/sightline.abi" | sort)
}

# check_after SED-SCRIPT [CFLAG...]: builds the public functions with that edit, and checks them.
check_after() {
	local files
	rm -rf edited
	mkdir edited
	cp -r "$SOURCE"/{include,src/decode/decoder.c,packaging/sightline.map} edited
	find "$SOURCE/src" -name 'api_*.c' -exec cp -t edited {} +
	files=(edited/*.{c,map} edited/include/sightline/*.h)
	cat "${files[@]}" >before
	sed -i -E "$1" "${files[@]}"
	[ -z "$1" ] || ! cat "${files[@]}" | cmp -s - before || return 99
	gcc -g -w -shared -fPIC -D_GNU_SOURCE -DSL_VERSION=\"edited\" -I edited/include -I "$SOURCE/src" \
		"${@:2}" edited/*.c -Wl,--version-script,edited/sightline.map,-soname,libsightline.so.0 \
		-o edited/libsightline.so || return 99
	"$SOURCE/scripts/check-abi" edited edited/include
}

GROW_OPTIONS='/^struct sl_decoder_options \{/,/^\};/s/^\};/uint64_t more; &/'

slow_test_additions_pass_the_abi_check() {
	check_after "$GROW_OPTIONS"'
		s/uint32_t devarch;/& uint32_t more;/
		s/uint64_t gaps\[SL_GAP_CAUSES\];/& uint64_t more;/
		s/SL_TRACE_INSTRUMENTATION,/& SL_TRACE_MORE,/
		s/^uint32_t sl_version_number/int sl_more(void) { return 0; } &/
		s/^SIGHTLINE_0.1 /SIGHTLINE_9.9 { sl_more; }; &/'
	nm -D edited/libsightline.so | grep 'sl_more@@SIGHTLINE_9.9' >/dev/null
}

# assert_break PATTERN SED-SCRIPT: abidiff sets bit 2 of its status for a change.
assert_break() {
	local status=0
	check_after "$2" >report || status=$?
	((status == 4 || status == 12)) || fail "line ${BASH_LINENO[0]}: exit $status: $(cat report)"
	assert_has report "$1"
}

slow_test_breaks_fail_the_abi_check() {
	assert_break 'uint32_t threads' "$GROW_OPTIONS; s/uint32_t threads;/int32_t threads;/"
	assert_break 'sl_range' 's/bool taken;/& uint64_t more;/'
	assert_break 'uint8_t more' 's/bool count_edges;/& uint8_t more;/'
	assert_break 'sl_reader_cpu' '/sl_reader_cpu/s/uint32_t/uint64_t/'
	assert_break 'SL_TRACE_CONTEXT' 's/SL_TRACE_CONTEXT,/SL_TRACE_MORE, &/'
	assert_break 'Removed function' '/sl_meter_stop;/d'
	assert_refuses 1 'lacks debug information' check_after '' -g0
}
