# shellcheck shell=bash
# For tests that run Sightline itself on arm64. They share one build, in $BUILD/arm64.

# cross_make TARGET
cross_make() {
	(
		flock 9
		cmake -S "$SOURCE" -B "$BUILD/arm64" -G Ninja --toolchain "$SOURCE/cmake/aarch64.cmake" \
			-DSIGHTLINE_TESTS=ON -DSIGHTLINE_WERROR=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 &&
			cmake --build "$BUILD/arm64" --target "$1" -j "$(nproc)"
	) 9>"$BUILD/arm64.lock" >build.log || fail "$(tail -n 20 build.log)"
}

# Leaves ./sightline, for arm64.
cross_build() {
	cross_make sightline
	cp "$BUILD/arm64/sightline" .
}

# on_arm64 PROGRAM...
on_arm64() {
	qemu-aarch64 -L "$(outside arm64-libraries)" "$@"
}
