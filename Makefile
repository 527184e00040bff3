# The commands for people. CMake does the building.
MAKEFLAGS += --no-print-directory
JOBS ?= $(shell nproc)

# $(call build,FOLDER,CMAKE OPTIONS)
build = { [ -e $(1)/CMakeCache.txt ] || cmake -B $(1) -G Ninja --log-level=WARNING $(2); } && \
	cmake --build $(1) -j $(JOBS)

.PHONY: all qemu demo test test-full test-systems fuzz bench calibrate deb lint format clean

all:
	@scripts/install-packages build
	@$(call build,build)

# Builds a QEMU into the cache if the system's cannot load plugins. The checkup shows only a failure.
qemu: all
	@build/sightline doctor --fix >build/doctor.txt || { cat build/doctor.txt; exit 1; }

demo: qemu
	build/sightline trace --board quad -o build/demo.data -- build/examples/raytracer
	build/sightline report --top 12 build/demo.data
	build/sightline export --format html -o build/demo.html build/demo.data
	@echo "Now open build/demo.html in a browser."

test: qemu
	@scripts/install-packages test
	@scripts/run-tests build quick

# The slow tests, then the quick ones again under AddressSanitizer and UBSan. One of the slow ones
# runs the command that is built with ThreadSanitizer.
test-full: qemu
	@scripts/install-packages test test-full
	@$(call build,build-sanitize,-DSIGHTLINE_SANITIZE='address$(comma)undefined' \
		-DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g1')
	@$(call build,build-threads,-DSIGHTLINE_SANITIZE=thread -DSIGHTLINE_TESTS=OFF \
		-DCMAKE_C_FLAGS_RELWITHDEBINFO='-O0 -g1') --target sightline
	@scripts/run-tests build slow build-sanitize quick

# make test-systems SUITES=trixie TARGETS=demo
SUITES ?= bookworm trixie forky
TARGETS ?= demo test
test-systems:
	@scripts/install-packages test-systems
	@scripts/test-systems '$(SUITES)' '$(TARGETS)'

# make fuzz PARSERS='perf tree' FUZZ_SECONDS=60
FUZZ_SECONDS ?= 600
fuzz: qemu
	@scripts/install-packages fuzz
	@[ -e build-fuzz/CMakeCache.txt ] || cmake -B build-fuzz -G Ninja --log-level=WARNING \
		-DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g1' \
		-DSIGHTLINE_SANITIZE=address,undefined,fuzzer-no-link
	@cmake --build build-fuzz -j $(JOBS) --target fuzzer
	@tests/fuzz/run build build-fuzz $(FUZZ_SECONDS) $(PARSERS)

# make bench CASES=trace RUNS=9
bench: qemu
	@scripts/install-packages test bench
	@bench/run build $(CASES)

# make calibrate ROWS=openssl
calibrate: qemu
	@scripts/install-packages test
	@bench/calibrate/instructions build
	@bench/calibrate/silicon build '$(ROWS)'

deb: all
	@scripts/install-packages deb
	cd build && cpack -D CMAKE_SUPPRESS_DEVELOPER_WARNINGS=ON

lint:
	@scripts/install-packages build lint
	@$(call build,build-lint,-DSIGHTLINE_WERROR=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2)
	@scripts/lint build-lint

format:
	@git ls-files -z --cached --others --exclude-standard '*.[ch]' '*.cc' | xargs -0 clang-format -i

clean:
	rm -rf build build-*

comma := ,
