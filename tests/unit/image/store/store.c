#include "image/store/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image/store/inventory.h"
#include "support/test.h"

static struct sl_build_id keep_text(struct sl_store *store, const char *text)
{
	return sl_store_keep_bytes(store, text,
				   (struct sl_file){ (const uint8_t *)text, strlen(text) });
}

static void assert_holds(const struct sl_build_id *digest, const char *text)
{
	struct sl_buffer contents = { 0 };
	char path[SL_STORE_PATH_MAX];

	assert_true(sl_store_find(digest, path));
	assert_ok(sl_file_read(path, &contents, &test_error));
	assert_string_equal(sl_buffer_text(&contents), text);
	sl_buffer_free(&contents);
}

static void count_warning(void *count, const char *message)
{
	assert_non_null(strstr(message, "SIGHTLINE_STORE_LIMIT"));
	++*(int *)count;
}

TEST(a_digest_is_what_b2sum_gives)
{
	static const char zeroes[256];
	struct sl_build_id none = sl_build_id_of_contents("", 0);
	struct sl_build_id blocks = sl_build_id_of_contents(zeroes, sizeof(zeroes));

	assert_string_equal(sl_build_id_hex(&none).text,
			    "3345524abf6bbe1809449224b5972c41790b6cf2");
	assert_string_equal(sl_build_id_hex(&blocks).text,
			    "1b168ae9e60ecc324dd66e9ce387638fa3087cfc");
}

TEST(a_file_that_is_rewritten_in_place_is_read_again)
{
	int fd = open("original", O_RDWR | O_CREAT, 0644);
	struct sl_build_id first, second, part;
	struct sl_store store;
	struct stat before;

	assert_ok(sl_store_open(&store, NULL, &test_error));
	assert_int_equal(pwrite(fd, "first", 5, 0), 5);
	usleep(30000); /* Until its times can be trusted. */
	first = sl_store_keep_file(&store, "original", fd);
	fstat(fd, &before);
	assert_int_equal(pwrite(fd, "other", 5, 0), 5);
	futimens(fd, (struct timespec[]){ before.st_atim, before.st_mtim });
	second = sl_store_keep_file(&store, "original", fd);
	part = sl_store_keep_part(&store, "original", fd, 1, 3);
	assert_holds(&first, "first");
	assert_holds(&second, "other");
	assert_holds(&part, "the");
	sl_store_close(&store);
	close(fd);
}

TEST(a_copy_that_was_cut_short_is_made_again)
{
	char path[SL_STORE_PATH_MAX];
	struct sl_build_id digest;
	struct sl_store store;

	assert_ok(sl_store_open(&store, NULL, &test_error));
	digest = keep_text(&store, "whole");
	assert_true(sl_store_find(&digest, path));
	assert_int_equal(truncate(path, 2), 0);
	keep_text(&store, "whole");
	assert_holds(&digest, "whole");
	sl_store_close(&store);
}

TEST(the_longest_unused_file_goes_first_and_its_links_with_it)
{
	const struct sl_build_id id = sl_build_id_from("id", 2);
	struct sl_build_id digests[3];
	char path[SL_STORE_PATH_MAX];
	struct sl_store store;

	setenv("SIGHTLINE_STORE_LIMIT", "10", true);
	assert_ok(sl_store_open(&store, NULL, &test_error));
	digests[0] = keep_text(&store, "used");
	digests[1] = keep_text(&store, "idle");
	sl_store_link(&store, &id, "debug", &digests[1]);
	sl_store_close(&store);
	assert_memory_equal(sl_store_follow(&id, "debug").bytes, digests[1].bytes, SL_BUILD_ID_MAX);
	usleep(20000);
	assert_holds(&digests[0], "used");
	usleep(20000);
	assert_ok(sl_store_open(&store, NULL, &test_error));
	digests[2] = keep_text(&store, "newer");
	sl_store_close(&store);
	assert_holds(&digests[0], "used");
	assert_holds(&digests[2], "newer");
	assert_false(sl_store_find(&digests[1], path));
	assert_int_equal(sl_store_follow(&id, "debug").size, 0);
}

TEST(what_exceeds_the_limit_has_a_digest_and_one_warning)
{
	int warnings = 0;
	const struct sl_log log = { count_warning, &warnings };
	char path[SL_STORE_PATH_MAX];
	struct sl_build_id digest;
	struct sl_store store;

	setenv("SIGHTLINE_STORE_LIMIT", "6", true);
	assert_ok(sl_store_open(&store, &log, &test_error));
	keep_text(&store, "fits");
	keep_text(&store, "fits");
	assert_int_equal(warnings, 0);
	keep_text(&store, "more");
	digest = keep_text(&store, "and more");
	assert_int_equal(warnings, 1);
	assert_int_equal(digest.size, SL_BUILD_ID_MAX);
	assert_false(sl_store_find(&digest, path));
	sl_store_close(&store);
}
