#include "image/elf/elf.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "image/image.h"
#include "support/test.h"

#define SELF "/proc/self/exe"

TEST(what_is_absent_or_not_elf_is_no_failure_when_it_is_only_tried)
{
	static const char *const others[] = { "/no/such/file", "/", "/dev/null", "/etc/passwd" };
	struct sl_elf *elf;

	for (size_t i = 0; i < sizeof(others) / sizeof(others[0]); i++) {
		assert_ok(sl_elf_try_open(others[i], &elf, &test_error));
		assert_null(elf);
	}
	assert_ok(sl_elf_try_open(SELF, &elf, &test_error));
	assert_non_null(elf);
	sl_elf_close(elf);
}

TEST(a_huge_program_can_be_shortened_once_it_is_open)
{
	struct sl_buffer program = { 0 };
	struct sl_elf *elf;
	FILE *copy = fopen("huge", "w");

	assert_ok(sl_file_read(SELF, &program, &test_error));
	assert_int_equal(fwrite(program.data, program.size, 1, copy), 1);
	assert_int_equal(fclose(copy), 0);
	assert_int_equal(truncate("huge", 1 << 28), 0);
	assert_ok(sl_elf_open("huge", &elf, &test_error));
	assert_int_equal(truncate("huge", 0), 0);
	assert_false(sl_elf_lacks_segments(elf));
	assert_non_null(strstr(elf->interpreter, "/ld-"));
	sl_elf_close(elf);
	sl_buffer_free(&program);
}

TEST(a_want_of_descriptors_is_not_taken_for_a_missing_file)
{
	struct sl_images images = { 0 };
	struct sl_image *image =
		sl_images_get(&images, &(struct sl_image_identity){ .path = SELF });
	enum sl_status tried, loaded;
	struct sl_elf *elf;
	struct rlimit limit;

	assert_non_null(image);
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max }), 0);
	tried = sl_elf_try_open(SELF, &elf, NULL);
	loaded = sl_image_load(image, &test_error);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(tried, SL_E_SYSTEM);
	assert_fails(loaded, "Too many open files");
	assert_fails(sl_image_load_symbols(image, &test_error), "Too many open files");
	sl_images_free(&images);
}
