# shellcheck shell=bash
# Three ways to get Sightline, each used outside the checkout by an ordinary user.

as_user() {
	if [ "$(id -u)" = 0 ]; then
		lend_cached_qemu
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

make_deb() {
	cpack --config "$BUILD/CPackConfig.cmake" -B package >log 2>&1 || fail "$(cat log)"
	mv package/*.deb sightline.deb
}

# dpkg, on the folder "root". The package's scripts run ldconfig, which here only takes a note.
root_dpkg() {
	mkdir -p tools root/var/lib/dpkg/{info,updates}
	# shellcheck disable=SC2016 # For the script.
	printf '#!/bin/sh\necho >>"$0.ran"\n' | tee tools/ldconfig >tools/start-stop-daemon
	chmod +x tools/*
	as_user PATH="$PWD/tools:/usr/bin:/bin" dpkg --root "$PWD/root" --log dpkg.log --force-not-root \
		--force-script-chrootless --path-include '*' "$@"
}

slow_test_dpkg_installs_the_deb_and_removes_it_again() {
	make_deb
	assert_exits 1 root_dpkg --install sightline.deb
	assert_has err 'sightline depends on qemu-user'

	# The root borrows this machine's packages, as its programs borrow their files.
	rm -r root
	mkdir -p root/var/lib/dpkg
	dpkg-query --status | awk -v RS= -v ORS='\n\n' '!/^Package: sightline\n/' >root/var/lib/dpkg/status
	assert_exits 0 root_dpkg --install sightline.deb
	[ -e tools/ldconfig.ran ]
	assert_exits 0 root_dpkg --verify sightline
	assert_lacks out .
	traces_and_reports "$PWD/root/usr/bin/sightline"

	assert_exits 0 root_dpkg --purge sightline
	assert_equal "$(find root -ipath '*sightline*')" ""
}

# assert_named SONAME FIELD...: a package that has the library is in one of the .deb's fields.
assert_named() {
	local package
	package=$(dpkg-query --search "/usr/lib/$(gcc -print-multiarch)/$1" "/lib/$(gcc -print-multiarch)/$1" 2>/dev/null |
		cut -d : -f 1) || true
	dpkg-deb --field sightline.deb "${@:2}" >fields
	assert_has fields "(^| )${package:?no package has $1}( |,|$)"
}

slow_test_the_deb_names_all_that_is_linked_or_loaded() {
	local programs soname
	make_deb
	dpkg-deb --extract sightline.deb .
	mapfile -t programs < <(find usr/bin usr/lib -type f \( -name sightline -o -name '*.so*' \))
	assert_equal "${#programs[@]}" 5

	for soname in $(readelf -d "${programs[@]}" | grep -oP 'NEEDED.*\[\K[^]]+' | sort -u); do
		assert_named "$soname" Depends
	done
	strings "${programs[@]}" | grep -xE 'lib[a-z0-9_]+\.so\.[0-9]+' | grep -v libsightline | sort -u >loaded
	find "/usr/lib/$(gcc -print-multiarch)" -maxdepth 1 -printf '%f\n' |
		grep -xE 'libLLVM(-1[4-7]\.so|\.so\.[0-9]+)\.1' >>loaded
	assert_has loaded libopencsd
	while read -r soname; do
		assert_named "$soname" Depends Recommends Suggests
	done <loaded
}

# vm_would_load SIGHTLINE: prints the plugin that it gives to QEMU, which is kept from booting.
vm_would_load() {
	mkdir -p tools guest/bin guest/lib/modules/1
	gzip </dev/null >guest/lib/modules/1/vmlinuz
	cp "$GUESTS/branches" guest/bin/busybox
	cat >tools/qemu-system-aarch64 <<-EOF
		#!/bin/sh
		case "\$*" in *-plugin*) printf '%s\n' "\$@" >'$PWD/arguments'; exit 1 ;; esac
		exec $(command -v qemu-system-aarch64) "\$@"
	EOF
	chmod +x tools/*
	assert_exits 125 as_user PATH="$PWD/tools:/usr/bin:/bin" "$1" vm --root guest -- true
	sed -n 's/^file=\(.*\.so\),.*/\1/p' arguments | sed 's/,,/,/g'
}

slow_test_the_installed_tree_works_wherever_it_is_moved() {
	local moved
	moved="$(pwd -P)/moved, here"
	cmake --install "$BUILD" --prefix "$PWD/first" >log
	mv first "$moved"
	traces_and_reports "$moved/bin/sightline"
	assert_equal "$(vm_would_load "$moved/bin/sightline")" "$moved/lib/sightline/sightline-machine.so"

	mv "$moved" usr
	cp "$SOURCE/examples/trace-between.c" "$GUESTS/scenes" .
	# shellcheck disable=SC2046 # Several words.
	as_user gcc trace-between.c $(PKG_CONFIG_PATH=$PWD/usr/lib/pkgconfig pkg-config --cflags --libs sightline)
	as_user LD_LIBRARY_PATH="$PWD/usr/lib" ./a.out begin end ./scenes phases 1
	as_user usr/bin/sightline report --json >report.json
	assert_equal "$(instructions_in inside)" 4001

	# A host may load the library by a relative path, and then go elsewhere.
	echo 'int chdir(const char *); __attribute__((constructor)) void go(void) { chdir("usr"); }' >go.c
	as_user gcc trace-between.c go.c -I usr/include -L usr/lib -lsightline
	as_user LD_LIBRARY_PATH=usr/lib ./a.out begin end ../scenes phases 1

	write_project 'find_package(sightline 0.1 REQUIRED)'
	as_user cmake -S project -B project/build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/usr" >log
	as_user cmake --build project/build >log

	# Reading needs no plugin and no QEMU, and tracing says what it lacks.
	rm -r usr/lib/sightline
	assert_exits 0 as_user PATH=/nowhere project/build/print-ranges perf.data
	assert_has out ' inside$'
	assert_refuses 125 'doctor --fix' as_user PATH=/nowhere SIGHTLINE_CACHE=absent SIGHTLINE_QEMU= project/build/trace-between begin end ./scenes
	assert_refuses 125 'sightline-plugin.so is not beside' as_user project/build/trace-between begin end ./scenes
}

# Prints the words of its input, one to a line.
words() {
	tr -s '[:space:]' '\n' | sed 's/:$//' | sort -u
}

slow_test_each_command_has_a_clean_manual_page_with_all_of_its_help() {
	local command commands
	cmake --install "$BUILD" --prefix "$PWD/usr" >log
	mapfile -t commands < <(sightline --help | awk '/^  [a-z]/ { print $1 }')
	assert_equal "${#commands[@]}" "$(grep -cP '^\tX\(' "$SOURCE/src/cli/commands.h")"

	for command in "${commands[@]}" ""; do
		MANWIDTH=80 man --warnings=w -M usr/share/man "sightline${command:+-$command}" >page 2>warnings
		assert_lacks warnings .
		assert_equal "$(comm -23 <(sightline ${command:+"$command"} --help | words) <(words <page))" usage
	done
	for command in "${commands[@]}"; do
		assert_has page "sightline-$command\(1\)"
	done
	lexgrog usr/share/man/man1/* >summaries
}

# assert_completes SHELL SETUP
assert_completes() {
	touch capture.data
	diff - <("$SOURCE/tests/support/press-tab" "$1" "$2" \
		'sightline topo' 'sightline help ann' 'sightline trace --resu' 'sightline stat --board per' \
		'sightline list --board=ju' 'sightline export -f perf-' 'sightline report capt' \
		'sightline trace -- qemu-aarch64_' 'sightline trace -- true --resu') <<-EOF
			sightline topology
			sightline help annotate
			sightline trace --resume-on
			sightline stat --board per-core-etr
			sightline list --board=juno
			sightline export -f perf-brstack
			sightline report capture.data
			sightline trace -- qemu-aarch64_be
			sightline trace -- true --resu
		EOF
}

slow_test_bash_and_zsh_complete_at_a_terminal() {
	cmake --install "$BUILD" --prefix "$PWD/usr" >log
	assert_completes 'bash --norc' '. usr/share/bash-completion/completions/sightline'
	assert_completes 'zsh -f' 'bindkey -e; fpath+=~/usr/share/zsh/vendor-completions; autoload compinit; compinit -u'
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
	as_user cmake --build build --target trace-between print-ranges sightline >log || fail "$(tail -n 30 log)"
	as_user build/trace-between begin end ./scenes phases 1
	as_user build/print-ranges perf.data >ranges
	assert_equal "$(awk '$5 == "inside" { sum += $4 } END { print sum }' ranges)" 4001
	traces_and_reports "$PWD/build/_deps/sightline-build/sightline"
}
