#include <sightline/read.h>

#include "base/file.h"
#include "support/test.h"

#define STORED SOURCE_DIR "/tests/stored/bundle-1.tar"

static enum sl_status add_by_set(void *user, uint32_t stream, const struct sl_range *ranges,
				 size_t count)
{
	uint64_t *by_set = user;

	(void)stream;
	for (size_t i = 0; i < count; i++)
		by_set[ranges[i].set] += ranges[i].instructions;
	return SL_OK;
}

static void walk_and_close(struct sl_reader *reader, uint64_t *by_set)
{
	const struct sl_reader_walk_options options = { .size = sizeof(options),
							.user = by_set,
							.on_ranges = add_by_set };

	assert_ok(sl_reader_walk(reader, &options, &test_error));
	sl_reader_close(reader);
}

TEST(a_capture_in_memory_is_read_after_the_memory_has_gone)
{
	uint64_t by_set[SL_SET_T32 + 1] = { 0 };
	struct sl_reader *reader = NULL;
	struct sl_file file;

	assert_ok(sl_file_map(STORED, &file, &test_error));
	assert_ok(sl_reader_open_memory(file.data, file.size, NULL, &reader, &test_error));
	sl_file_unmap(&file);
	walk_and_close(reader, by_set);
	assert_int_equal(by_set[SL_SET_A64], 2005);
	assert_fails(sl_reader_open_memory("", 0, NULL, &reader, &test_error), "is empty");
	assert_fails(sl_reader_open_memory("text", 4, NULL, &reader, &test_error), "not a capture");
}

/* The sums are those of trc_pkt_lister's listing. */
TEST(ranges_say_which_instruction_set_they_are_in)
{
	uint64_t by_set[SL_SET_T32 + 1] = { 0 };
	struct sl_reader *reader = NULL;

	assert_ok(sl_reader_open(test_shared("captures/snapshot/tc2-ptm-rstk-t32"), NULL, &reader,
				 &test_error));
	walk_and_close(reader, by_set);
	assert_int_equal(by_set[SL_SET_A64], 0);
	assert_int_equal(by_set[SL_SET_A32], 20848);
	assert_int_equal(by_set[SL_SET_T32], 171225);
}
