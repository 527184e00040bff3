# shellcheck shell=bash
# Three ways to get Sightline, each used outside the checkout by an ordinary user.

as_user() {
	if [ "$(id -u)" = 0 ]; then
		chown -R nobody .
		setpriv --reuid nobody --regid nogroup --clear-groups env PATH=/usr/bin:/bin "$@"
	else
		env PATH=/usr/bin:/bin "$@"
	fi
}

# Makes the repository "origin" from the source as it stands, committed or not.
make_origin() {
	mkdir origin
	git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
		tar -c -C "$SOURCE" --null --ignore-failed-read -T - | tar -x -C origin
	git -C origin init -q -b main
	git -C origin add -A
	git -C origin -c user.name=test -c user.email=test@localhost commit -qm "The source"
}

# traces_and_reports SIGHTLINE
traces_and_reports() {
	cp "$GUESTS/branches" .
	as_user "$1" trace --board juno -- ./branches
	as_user "$1" report --json >report.json
	assert_json report.json '.instructions == 12504'
}

slow_test_the_deb_works_wherever_it_is_unpacked() {
	cpack --config "$BUILD/CPackConfig.cmake" -B package >log 2>&1 || fail "$(cat log)"
	dpkg-deb --field package/*.deb Depends >depends
	assert_has depends 'qemu-user.*libelf'
	dpkg-checkbuilddeps -d "$(cat depends)" /dev/null
	dpkg-deb --extract package/*.deb unpacked
	mv unpacked/usr 'moved, here'
	traces_and_reports "$PWD/moved, here/bin/sightline"

	mv 'moved, here' usr
	cp "$SOURCE/examples/trace-between.c" "$GUESTS/scenes" .
	# shellcheck disable=SC2046 # Several words.
	as_user gcc trace-between.c $(PKG_CONFIG_PATH=$PWD/usr/lib/pkgconfig pkg-config --cflags --libs sightline)
	as_user LD_LIBRARY_PATH="$PWD/usr/lib" ./a.out begin end ./scenes phases 1
	as_user usr/bin/sightline report --json >report.json
	assert_equal "$(instructions_in inside)" 4001

	write_project 'find_package(sightline 0.1 REQUIRED)'
	as_user cmake -S project -B project/build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/usr" >log
	as_user cmake --build project/build >log
	as_user project/build/print-ranges perf.data >ranges
	assert_has ranges ' inside$'
}

slow_test_manual_pages_and_completion_are_installed() {
	cmake --install "$BUILD" --prefix "$PWD/usr" >log
	MANWIDTH=200 man --warnings -l usr/share/man/man1/sightline-trace.1.gz >page 2>warnings
	assert_has page '^ +--resume-on WHEN$'
	assert_lacks warnings .

	# shellcheck source=/dev/null
	. usr/share/bash-completion/completions/sightline
	complete_words sightline to
	assert_equal "${COMPREPLY[*]}" topology
	complete_words sightline trace --snap
	assert_equal "${COMPREPLY[*]}" "--snapshot --snapshot-on"

	# shellcheck disable=SC2016 # For zsh.
	zsh -fc '_describe() { print -l -- ${(P)2} }; offer() { . $1 }
		words=(sightline trace --) CURRENT=3 PREFIX=--; offer $0' usr/share/zsh/vendor-completions/_sightline >offered
	assert_has offered '^--sink:in place of'
}

complete_words() {
	# shellcheck disable=SC2034 # The completion reads them.
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_sightline
}

slow_test_a_clone_builds_with_clang_and_installs() {
	make_origin
	as_user git clone -q "file://$PWD/origin" clone
	as_user cmake -S clone -B build -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
		-DSIGHTLINE_TESTS=OFF -DSIGHTLINE_WERROR=ON >log
	as_user cmake --build build >log || fail "$(tail -n 30 log)"
	as_user cmake --install build --prefix "$PWD/installed" >log
	rm -rf build clone
	traces_and_reports "$PWD/installed/bin/sightline"
}

# write_project LINE...: another project, which gets Sightline by those lines.
write_project() {
	mkdir project
	cp "$SOURCE"/examples/{trace-between,print-ranges}.c project
	printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(user C)' "$@" \
		'link_libraries(sightline::sightline)' 'add_executable(trace-between trace-between.c)' \
		'add_executable(print-ranges print-ranges.c)' >project/CMakeLists.txt
}

slow_test_another_project_gets_it_with_fetchcontent() {
	make_origin
	write_project 'include(FetchContent)' \
		"FetchContent_Declare(sightline GIT_REPOSITORY file://$PWD/origin GIT_TAG main)" \
		'FetchContent_MakeAvailable(sightline)'
	cp "$GUESTS/scenes" .
	as_user cmake -S project -B build -G Ninja >log
	as_user cmake --build build --target trace-between print-ranges >log || fail "$(tail -n 30 log)"
	as_user build/trace-between begin end ./scenes phases 1
	as_user build/print-ranges perf.data >ranges
	assert_equal "$(awk '$5 == "inside" { sum += $4 } END { print sum }' ranges)" 4001
}
