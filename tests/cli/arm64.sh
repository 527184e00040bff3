# shellcheck shell=bash
# Both compilers build Sightline for arm64. install.sh has clang for the host.

# check_arm64_build FOLDER: the command decodes, and the library is the one that was recorded.
check_arm64_build() {
	on_arm64 "$1/sightline" report --json --strict "$SOURCE/tests/stored/bundle-1.tar" >report.json
	assert_json report.json '.instructions == 2005 and .functions[0].name == "_start"'
	on_arm64 "$1/examples/print-ranges" "$SOURCE/tests/stored/bundle-1.tar" >ranges 2>err
	assert_has err '^2005 instructions$'
	"$SOURCE/scripts/check-abi" "$1"
}

slow_test_gcc_builds_it_for_arm64() {
	cross_make sightline
	cross_make print-ranges
	check_arm64_build "$BUILD/arm64"
}

slow_test_clang_builds_it_for_arm64() {
	cmake -S "$SOURCE" -B build -G Ninja --toolchain "$SOURCE/cmake/aarch64.cmake" \
		-DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None -DSIGHTLINE_WERROR=ON >log
	cmake --build build --target sightline print-ranges -j "$(nproc)" >log || fail "$(tail -n 30 log)"
	readelf -p .comment build/sightline >compilers
	assert_has compilers clang
	check_arm64_build build
}
