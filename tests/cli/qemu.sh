# shellcheck shell=bash
# Finding a QEMU that loads plugins, and building one. A small archive of our own stands in for
# Debian's here; make test-systems builds the real thing.
# shellcheck disable=SC2016 # The scripts are for other shells.

# script FILE LINE...
script() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
	chmod +x "$1"
}

# Leaves an empty cache, a static QEMU's stand-in on the PATH, and a QEMU that works in ./good.
lose_plugins() {
	script good "exec '$(board_qemu)' \"\$@\""
	script bin/qemu-aarch64 'case $1 in --version) exec echo "qemu-aarch64 version 10.0.2" ;; esac' \
		"echo \"qemu: unknown option 'plugin'\" >&2" 'exit 1'
	cp bin/qemu-aarch64 bin/qemu-execve-aarch64
	unset SIGHTLINE_QEMU SIGHTLINE_CACHE XDG_CACHE_HOME
	export PATH=$PWD/bin:$PATH
	cached=$(pwd -P)/.cache/sightline/qemu-aarch64
}

assert_board_runs_under() {
	assert_equal "$(board_qemu)" "$1"
	assert_exits 42 sightline stat --board quad -- "$GUESTS/exit42"
}

test_a_qemu_without_plugins_is_refused_with_the_way_out() {
	lose_plugins
	for command in trace stat record; do
		assert_refuses 125 "bin/qemu-aarch64 does not; run 'sightline doctor --fix'" \
			sightline $command --board quad -- "$GUESTS/exit42"
	done
	assert_exits 1 sightline doctor --board quad --json
	assert_json out '.qemu == null and (.trace.findings[0] | test("doctor --fix"))'
}

test_a_qemu_that_is_too_old_is_used_only_if_it_is_chosen() {
	lose_plugins
	script bin/qemu-aarch64 'case $3 in --version) exec echo "qemu-aarch64 version 6.2.0" ;; esac' \
		"exec '$PWD/good' \"\$@\""
	assert_refuses 125 "needs QEMU 7.2 to .* is 6.2; run 'sightline doctor --fix'" \
		sightline stat --board quad -- "$GUESTS/exit42"
	SIGHTLINE_QEMU=qemu-aarch64 assert_board_runs_under "$(realpath bin/qemu-aarch64)"
}

test_the_cache_is_found_by_any_of_its_variables() {
	lose_plugins
	install -D good "$cached"
	install -D good xdg/sightline/qemu-aarch64
	install -D good own/qemu-aarch64
	assert_board_runs_under "$cached"
	export XDG_CACHE_HOME=$PWD/xdg
	assert_board_runs_under "$(realpath xdg/sightline/qemu-aarch64)"
	export SIGHTLINE_CACHE=$PWD/own
	assert_board_runs_under "$(realpath own/qemu-aarch64)"
}

test_the_chosen_qemu_wins_even_when_it_is_wrong() {
	lose_plugins
	install -D good "$cached"
	SIGHTLINE_QEMU=./good assert_board_runs_under "$(realpath good)"
	assert_refuses 1 'correct SIGHTLINE_QEMU' env SIGHTLINE_QEMU=qemu-aarch64 sightline doctor --fix
}

test_a_run_asks_qemu_only_one_question() {
	lose_plugins
	script "$cached" "echo >>'$PWD/runs'" "exec '$PWD/good' \"\$@\""
	script bin/qemu-aarch64 "echo >>'$PWD/runs'"
	assert_exits 42 sightline stat --board quad -- "$GUESTS/exit42"
	assert_equal "$(wc -l <runs)" 2
}

# As when a library that it was linked with is gone.
break_cached_qemu() {
	script "$cached" 'echo "libc.so.6: version GLIBC_2.99 not found" >&2' 'exit 127'
}

test_a_cached_qemu_that_no_longer_runs_is_passed_over_or_named() {
	lose_plugins
	break_cached_qemu
	assert_refuses 125 'no longer runs.*doctor --fix' sightline stat --board quad -- "$GUESTS/exit42"
	cp good bin/qemu-aarch64
	assert_board_runs_under "$(realpath bin/qemu-aarch64)"
}

test_fix_builds_nothing_where_qemu_loads_plugins() {
	lose_plugins
	cp good bin/qemu-aarch64
	assert_exits 0 sightline doctor --fix
	assert_has out 'virtual board quad'
	assert_lacks err .
	[ ! -e .cache ]
}

test_without_apt_fix_says_how_to_build_qemu() {
	lose_plugins
	ln -s "$(command -v realpath)" bin
	assert_exits 1 env PATH="$PWD/bin" "$BUILD/sightline" doctor --fix
	assert_has err "--enable-plugins.* $cached"
}

# digests PROGRAM FILE...: as apt's indexes list them.
digests() {
	local file
	for file in "${@:2}"; do
		echo " $("$1" <"$file" | cut -d ' ' -f 1) $(stat -c %s "$file") $file"
	done
}

# add_source VERSION: a source package whose build copies ./good, after it has run ./configuring.
add_source() {
	script "qemu-$1/configure" "echo $1 >>'$PWD/builds'" "'$PWD/configuring' || exit" \
		"printf 'rule copy\n command = cp \$in \$out\nbuild qemu-aarch64: copy $PWD/good\n' >build.ninja"
	mkdir "qemu-$1/debian"
	tar -czf "archive/qemu_$1.tar.gz" "qemu-$1"
	(
		cd archive || exit
		printf '%s\n' 'Format: 3.0 (native)' 'Source: qemu' "Version: $1" \
			'Build-Depends: python3-pycotap:native, python3-sphinx, libgtk-3-dev' \
			Checksums-Sha256: "$(digests sha256sum "qemu_$1.tar.gz")" \
			Files: "$(digests md5sum "qemu_$1.tar.gz")" >"qemu_$1.dsc"
		printf '%s\n' 'Package: qemu' 'Binary: qemu-user' "Version: $1" 'Directory: .' \
			Checksums-Sha256: "$(digests sha256sum "qemu_$1".*)" '' >>Sources
	)
}

# new_key FILE: makes the key that will sign the archive.
new_key() {
	gpg -q --batch --passphrase '' --quick-generate-key "$1" ed25519 sign never
	gpg -q --export "=$1" >"$1"
}

# make_archive VERSION...: apt then knows only this archive, whose qemu-user has the first version.
make_archive() {
	local version
	lose_plugins
	mkdir -p archive tmp system/etc/apt/{sources.list,preferences,apt.conf}.d
	for version; do
		add_source "$version"
	done
	printf '%s\n' 'Package: qemu-user' "Source: qemu ($1)" "Version: $1+b1" 'Architecture: all' \
		'Filename: absent.deb' 'Size: 1' >archive/Packages
	export GNUPGHOME=$PWD/gnupg TMPDIR=$PWD/tmp APT_CONFIG=$PWD/system/apt.conf
	mkdir -m 700 gnupg
	new_key key.gpg
	new_key other.gpg
	(cd archive && printf '%s\n' "Date: $(date -Ru)" SHA256: "$(digests sha256sum Packages Sources)") |
		gpg -q --local-user =key.gpg --clearsign >archive/InRelease
	gpgconf --kill gpg-agent

	echo "Dir \"$PWD/system/\";" >"$APT_CONFIG"
	echo "deb [signed-by=$PWD/key.gpg] file:$PWD/archive ./" >system/etc/apt/sources.list
	script configuring true
	script bin/sudo 'exec "$@"'
	have_packages python3-pycotap
}

# have_packages PACKAGE...: these count as installed, beside what any QEMU's build needs.
have_packages() {
	script bin/dpkg-query "printf 'installed %s \\n' dpkg-dev gcc libc6-dev libglib2.0-dev meson \
		ninja-build pkg-config python3-venv zlib1g-dev $*"
}

assert_nothing_is_left() {
	assert_equal "$(find tmp .cache/sightline -mindepth 1 ! -name '*.lock')" ""
}

test_fix_builds_the_source_of_the_systems_qemu_once() {
	make_archive 10.0.2 11.0.0
	cp -a system before
	assert_exits 0 sightline doctor --fix
	assert_has err "one will be built, and kept as .*/.cache/sightline/qemu-aarch64"
	assert_board_runs_under "$cached"
	assert_exits 0 sightline doctor --fix
	assert_equal "$(cat builds)" 10.0.2
	diff -r before system
	rm "$cached"
	assert_nothing_is_left
}

test_fix_reads_sources_in_the_newer_format_and_passes_over_a_dead_archive() {
	make_archive 10.0.2
	echo "deb file:$PWD/absent ./" >system/etc/apt/sources.list
	printf '%s\n' 'Types: deb' "URIs: file:$PWD/archive" 'Suites: ./' "Signed-By: $PWD/key.gpg" \
		>system/etc/apt/sources.list.d/debian.sources
	assert_exits 0 sightline doctor --fix
	assert_board_runs_under "$cached"
}

test_fix_replaces_a_cached_qemu_that_no_longer_runs() {
	make_archive 10.0.2
	break_cached_qemu
	assert_exits 0 sightline doctor --fix
	assert_board_runs_under "$cached"
}

test_fix_takes_another_source_if_the_first_is_too_old_or_gone() {
	make_archive 6.2 11.0.0 10.0.2
	rm archive/qemu_11*
	assert_exits 0 sightline doctor --fix
	assert_equal "$(cat builds)" 10.0.2
}

test_fix_builds_no_source_that_apt_cannot_verify() {
	make_archive 10.0.2
	sed -i 's/key.gpg/other.gpg/' system/etc/apt/sources.list
	assert_exits 1 sightline doctor --fix
	assert_has err 'not signed'

	sed -i 's/other.gpg/key.gpg/' system/etc/apt/sources.list
	echo >>archive/qemu_10.0.2.dsc
	assert_exits 1 sightline doctor --fix
	assert_has err "cannot fetch QEMU's source"
	[ ! -e builds ]
	assert_nothing_is_left
}

test_fix_names_the_packages_that_it_cannot_install() {
	make_archive 10.0.2
	have_packages
	assert_exits 1 sightline doctor --fix
	assert_has err 'as root, run: apt-get install python3-pycotap$'
}

test_a_build_that_fails_shows_why_and_leaves_nothing() {
	make_archive 10.0.2
	script configuring 'echo "ERROR: no glib"' false
	assert_exits 1 sightline doctor --fix
	assert_has err 'ERROR: no glib'
	assert_nothing_is_left
}

# Starts a build, which stays in its configure step until a line is written to ./resume.
start_held_build() {
	mkfifo started resume
	script configuring "echo >'$PWD/started'" "read -r line <'$PWD/resume'"
	sightline doctor --fix >first 2>&1 &
	read -rt 60 <>started || fail "$(cat first)"
}

test_a_second_fix_waits_for_the_first_and_builds_nothing() {
	local first
	make_archive 10.0.2
	start_held_build
	first=$!
	sightline doctor --fix 2>&1 | while read -r line; do
		[[ $line != *"waiting for another build"* ]] || echo >resume
	done
	wait $first
	assert_equal "$(cat builds)" 10.0.2
}

test_a_build_that_is_killed_leaves_nothing_and_can_be_done_again() {
	make_archive 10.0.2
	start_held_build
	kill -KILL $!
	wait $! || true
	echo >resume
	flock "$cached.lock" true
	assert_nothing_is_left
	script configuring true
	assert_exits 0 sightline doctor --fix
}
