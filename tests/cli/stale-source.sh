# shellcheck shell=bash
# Counts are never set beside source that changed after the build.

GCC=aarch64-linux-gnu-gcc
CLANG='clang --target=aarch64-linux-gnu'

# build COMPILER [FLAG...]: ./work, from sources that are clearly older than it.
build() {
	cat >step.h <<-'END'
		static inline __attribute__((always_inline)) int step(volatile int *at)
		{
			return *at + 7;
		}
	END
	cat >work.c <<-'END'
		#include "step.h"
		volatile int value;

		__attribute__((noinline)) int sum(int turns)
		{
			int total = 0;

			for (int i = 0; i < turns; i++)
				total += step(&value);
			return total;
		}

		int main(void)
		{
			return sum(100) == 0;
		}
	END
	touch -d '1 hour ago' work.c step.h
	$1 -O1 -g "${@:2}" -o work work.c
	touch -d '1 minute ago' work
}

# shown [OPTION...]: the files whose text annotate shows. Its warnings go to err.
shown() {
	sightline annotate --json "$@" sum 2>err | jq -r '[.functions[].lines[].file | sub(".*/"; "")] | unique | join(" ")'
}

test_no_view_shows_a_file_that_was_edited_and_each_says_so() {
	build "$GCC" -static
	traced -- ./work
	assert_equal "$(shown)$(cat err)" 'step.h work.c'
	sed -i '1i // one\n// two' work.c
	assert_equal "$(shown)" step.h
	assert_has err 'work.c has changed since work was built'
	sightline annotate sum >out
	assert_has out 'work.c has changed since work was built'
	assert_has out '// work.c:8$'
	assert_lacks out 'total|turns'
	sightline last -n 10000 >out 2>err
	assert_has out 'return \*at'
	assert_lacks out 'int total|turns'
	assert_has err 'work.c has changed'
	sightline export --format html -o page.html 2>err
	assert_has err 'work.c has changed'
	sightline export --format lcov -o work.info 2>err
	assert_has err 'work.c changed after work was built'
}

test_an_md5_decides_whatever_the_times_say() {
	local flags
	for flags in -gdwarf-5 '-gdwarf-5 -gdwarf64' '-gdwarf-5 -gz' '-gdwarf-5 -gsplit-dwarf'; do
		# shellcheck disable=SC2086 # Several words.
		build "$CLANG" $flags
		touch work.c step.h
		traced -- ./work
		assert_equal "$(shown)$(cat err)" 'step.h work.c'
		sed -i s/7/8/ step.h
		touch -d '1 hour ago' step.h
		assert_equal "$(shown --source-dir .)" work.c
		assert_has err 'step.h has changed'
	done
}

test_what_the_recorder_saw_decides_for_gcc_whatever_the_times_say() {
	local id
	for id in sha1 none; do
		build "$GCC" -Wl,--build-id=$id
		traced -- ./work
		touch work.c step.h
		assert_equal "$(shown)$(cat err)" 'step.h work.c'
		sed -i s/7/8/ step.h
		touch -d '1 hour ago' step.h
		assert_equal "$(shown --source-dir .)" work.c
		assert_has err 'step.h has changed'
	done
}

test_an_earlier_capture_is_not_shown_with_the_source_of_a_rebuild() {
	build "$GCC"
	traced -- ./work
	cp work.c original.c
	sed -i 's/sum(100)/sum(200)/' work.c
	$GCC -O1 -g -o work work.c
	traced -- ./work
	assert_equal "$(shown)" 'step.h work.c'
	assert_equal "$(shown -i perf.data.old)" step.h
	mkdir old
	mv original.c old/work.c
	assert_equal "$(shown -i perf.data.old --source-dir old)" 'step.h work.c'
}

test_a_rebuild_that_gives_the_same_bytes_makes_its_source_good() {
	build "$GCC"
	traced -- ./work
	cp work before
	sed -i 's|value;|value; /* Read each time. */|' work.c
	$GCC -O1 -g -o work work.c
	cmp work before
	traced -- ./work
	assert_equal "$(shown)$(cat err)" 'step.h work.c'
}

test_a_later_copy_of_the_program_does_not_make_an_edit_good() {
	local edit copy
	for edit in 's/total +=/total -=/' 's|// a"|// b"|'; do
		for copy in 'cp work deployed' 'touch work'; do
			rm -rf "$SIGHTLINE_STORE"
			build "$GCC"
			echo 'const char *text = "// a";' >>work.c
			$GCC -O1 -g -o work work.c
			traced -- ./work
			sed -i "$edit" work.c
			$copy
			traced -- "./${copy##* }"
			assert_equal "$(shown -i perf.data.old), $(shown)" 'step.h, step.h'
			assert_has err 'work.c has changed'
		done
	done
}

test_a_later_copy_does_not_vouch_for_a_file_that_was_already_newer() {
	build "$GCC"
	sed -i 's/total +=/total -=/' work.c
	traced -- ./work
	cp work deployed
	traced -- ./deployed
	assert_equal "$(shown -i perf.data.old), $(shown)" 'step.h, step.h'
}

test_with_no_checksum_a_newer_file_is_shown_only_from_a_named_folder() {
	build "$GCC"
	touch work.c
	traced -- ./work
	assert_equal "$(shown)" step.h
	assert_has err 'work.c is newer than work.*--source-dir'
	mkdir checkout
	cp work.c step.h checkout
	assert_equal "$(shown --source-dir checkout)$(cat err)" 'step.h work.c'
}

test_with_no_checksum_lines_that_have_moved_are_noticed_whatever_the_times_say() {
	local edit
	for edit in '1i int added;' '6i \\tturns++;' "9,\$d"; do
		build "$GCC"
		sed -i "$edit" work.c
		touch work
		traced -- ./work
		assert_equal "$(shown --source-dir .)" step.h
		assert_has err 'work.c has changed'
	done
}

test_macros_templates_and_lambdas_do_not_pass_for_changes() {
	local name
	cat >work.cc <<-'END'
		#define GETTER(name) __attribute__((noinline)) int get_##name() { return name; }
		volatile int value;
		GETTER(value)
		struct box {
			int held = get_value();
			~box() { value = held; }
			template <class T> T
			operator+(T more) const { return held + more; }
		} global;
		int main() { return [](auto n) { return global + n; }(0); }

	END
	for name in aarch64-linux-gnu-g++ 'clang++ --target=aarch64-linux-gnu -gdwarf-4'; do
		$name -g -o work work.cc
		traced -- ./work
		assert_exits 0 sightline annotate get_value
		assert_has out 'GETTER\(value\)'
	done
}
