# shellcheck shell=bash
# What an export may replace, and what is left of the old file's privacy.

FILE_FORMATS='html flamegraph folded perfetto pprof lcov llvm-prof autofdo bolt profile bundle'

traced_program() {
	echo 'int main(void) { for (volatile int i = 0; i < 29999; i++); }' >prog.c
	aarch64-linux-gnu-gcc -g -o prog prog.c
	sightline trace -q -- ./prog
}

# spares FILE EXPORT_OPTION...
spares() {
	cp "$1" before
	assert_exits 2 sightline export "${@:2}"
	assert_has err 'would replace it'
	cmp before "$1"
}

test_no_export_replaces_its_program_or_capture_by_any_name() {
	local format
	traced_program
	ln -s prog link
	ln perf.data twin
	for format in $FILE_FORMATS perf-brstack; do
		spares prog --format "$format" -o prog
		spares prog --format "$format" -o link
		spares twin --format "$format" -o twin
		# shellcheck disable=SC2094 # That is the mistake.
		spares perf.data --format "$format" -o perf.data - <perf.data
	done
	mkdir folder
	ln -s ../prog folder/prog.info
	assert_exits 2 sightline export --format lcov --binary prog -o folder
	assert_has err 'would replace it'
}

test_no_export_replaces_a_source_file_that_it_reads_or_describes() {
	local format
	traced_program
	ln prog.c twin
	for format in $FILE_FORMATS gcc-afdo perf-brstack; do
		spares prog.c --format "$format" -o prog.c
		spares prog.c --format "$format" -o twin
	done
	spares prog.c --format html -o /proc/self/cwd/prog.c
	mkdir moved
	mv prog.c moved
	spares moved/prog.c --format html --source-dir moved -o moved/prog.c
}

test_an_earlier_export_is_replaced_without_a_look_at_debug_information() {
	local format
	traced_program
	for format in $FILE_FORMATS gcc-afdo perf-brstack; do
		sightline export --format "$format" -o "earlier.$format" 2>err
		# Only a search of the debug information would refuse this name.
		cp "earlier.$format" prog.c
		[[ $format == @(bundle|profile|perf-brstack) ]] || format=folded
		sightline export --format "$format" -o prog.c 2>err
	done
	echo 'Some notes.' >notes
	sightline export --format folded -o notes
	assert_has notes ';main '
}

test_no_export_replaces_a_file_of_a_folder_that_it_reads() {
	local file
	traced_program
	sightline export --format snapshot -o snap
	for file in snap/*; do
		spares "$file" --format folded -o "$file" snap
	done
}

test_a_recording_replaces_only_a_capture() {
	local command
	traced_program
	echo 'int precious;' >source.c
	ln -s source.c link
	ln -s source.c link.data
	for command in trace record; do
		assert_refuses 125 'source.c is not a perf.data capture' sightline $command -o link.data -- ./prog
		assert_refuses 125 'source.c is not a perf.data capture' sightline $command -o source.c -- ./prog
		assert_refuses 125 'link is not a perf.data capture' sightline $command -o link -- ./prog
		: >run
		sightline $command -q -o run -- ./prog
		sightline $command -q -o run -- ./prog
		cp source.c run.old
		assert_refuses 125 'run.old is not a perf.data capture' sightline $command -o run -- ./prog
		assert_equal "$(cat source.c run.old | xargs)" 'int precious; int precious;'
		rm run.old
	done
}

test_no_command_writes_over_a_program() {
	local file way
	traced_program
	printf '#!/bin/sh\n' >script
	ln -s prog link
	for file in prog script link; do
		cp $file before
		for way in 'trace -o' 'record -o' 'stat -o' 'trace --bus-log' 'vm --console' 'vm --bus-log'; do
			# shellcheck disable=SC2086 # A command and its option.
			assert_refuses 125 "$file is a program.*would replace it" sightline $way $file -- ./prog
			cmp before $file
			[ ! -e $file.old ]
		done
	done
	cp prog perf.data.old
	assert_refuses 125 'perf.data.old is a program' sightline trace -- ./prog
	cmp prog perf.data.old
	sightline topology --board quad -o prog 2>err && fail 'topology replaced the program'
	assert_has err 'would replace it'
}

test_replacing_a_file_never_widens_its_mode() {
	local format mode
	traced_program
	umask 022
	for format in $FILE_FORMATS; do
		for mode in 600 400; do
			install -m $mode /dev/null result
			sightline export --format "$format" -o result 2>err
			[ -s result ]
			assert_equal "$format $(stat -c %a result)" "$format $mode"
		done
	done
	install -m 640 /dev/null result
	ln -s result link
	sightline export --format folded -o link
	assert_equal "$(stat -c %a result)" 640
	chmod 666 result
	sightline export --format bundle -o result
	assert_equal "$(stat -c %a result)" 600
}

test_a_replaced_file_keeps_the_group_that_its_mode_was_for() {
	traced_program
	install -m 640 /dev/null result
	chgrp 12345 result 2>/dev/null || skip "a file cannot be given to another group here"
	umask 022
	sightline export --format folded -o result
	assert_equal "$(stat -c '%a %g' result)" '640 12345'
}

test_no_output_replaces_a_capture_that_it_is_not_reading() {
	local kept format
	sightline trace -q --board quad -- "$GUESTS/exit0"
	cp perf.data other
	gzip -c perf.data >packed
	sightline export --format bundle -o bundle
	sightline export --format profile -o profile
	for kept in other packed bundle profile; do
		cp $kept copy
		assert_refuses 2 "$kept is a capture" sightline export --format folded -o $kept
		assert_refuses 2 "$kept is a capture" sightline export --format perf-brstack -c 1 -o $kept
		assert_refuses 125 "$kept is a capture" sightline stat --board quad -o $kept -- "$GUESTS/exit0"
		assert_refuses 125 "$kept is a capture" sightline stat --board quad --bus-log $kept -- "$GUESTS/exit0"
		cmp $kept copy
	done
	sightline export --format perf-brstack -c 1 -o perf-brstack
	for format in bundle profile perf-brstack; do
		sightline export --format $format -c 1 -o $format
	done
}
