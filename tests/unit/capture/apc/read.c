/* APC's packed integers, and captures that are spelled out byte by byte. */
#include <stdio.h>
#include <sys/stat.h>

#include "capture/apc/format.h"
#include "capture/samples.h"
#include "support/test.h"

struct packing {
	uint64_t value;
	const char *bytes;
	size_t size;
};

#define PACKS(value, bytes)                                 \
	{                                                   \
		(uint64_t)(value), bytes, sizeof(bytes) - 1 \
	}

static void check_packing(const struct packing *packing, bool is_signed)
{
	struct sl_scanner scanner = { .at = (const uint8_t *)packing->bytes,
				      .left = packing->size };
	struct sl_buffer out = { 0 };

	if (is_signed)
		sl_apc_pack(&out, (int64_t)packing->value);
	else
		sl_apc8_pack(&out, packing->value);
	assert_int_equal(out.size, packing->size);
	assert_memory_equal(out.data, packing->bytes, out.size);
	assert_int_equal(is_signed ? (uint64_t)sl_apc_unpack(&scanner) : sl_apc8_unpack(&scanner),
			 packing->value);
	assert_true(!scanner.left && !scanner.overrun);
	sl_buffer_free(&out);
}

TEST(todays_packing_is_signed)
{
	static const struct packing cases[] = {
		PACKS(63, "\x3f"),
		PACKS(64, "\xc0\x00"),
		PACKS(300, "\xac\x02"),
		PACKS(-1, "\x7f"),
		PACKS(-65, "\xbf\x7f"),
		PACKS(INT64_MIN, "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f"),
		PACKS(INT64_MAX, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x00"),
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		check_packing(&cases[i], true);
}

TEST(protocol_8s_packing_is_unsigned_with_a_full_ninth_byte)
{
	static const struct packing cases[] = {
		PACKS(64, "\x40"),
		PACKS(300, "\xac\x02"),
		PACKS(UINT32_MAX, "\xff\xff\xff\xff\x0f"),
		PACKS(UINT64_MAX, "\xff\xff\xff\xff\xff\xff\xff\xff\xff"),
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		check_packing(&cases[i], false);
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

static void write_capture(const char *xml, const void *data, size_t size)
{
	mkdir("c.apc", 0700);
	write_file("c.apc/captured.xml", xml, strlen(xml));
	write_file("c.apc/0000000000", data, size);
}

struct seen {
	struct sl_capture_losses losses;
	uint64_t periods[4];
	uint32_t depths[4];
	size_t count;
};

static void see_samples(const struct sl_capture *capture, struct seen *seen)
{
	struct sl_sample_reader *reader;
	const struct sl_sample *sample;

	assert_ok(sl_sample_reader_new(capture, SL_STORED_ORDER, &reader, &test_error));
	for (;;) {
		assert_ok(sl_sample_reader_next(reader, &sample, &test_error));
		if (!sample)
			break;
		seen->periods[seen->count % 4] = sample->period;
		seen->depths[seen->count++ % 4] = sample->depth;
	}
	sl_sample_reader_free(reader);
}

static enum sl_status ignore_line(void *user, const char *line, struct sl_error *err)
{
	(void)user, (void)line, (void)err;
	return SL_OK;
}

static enum sl_status read_capture(struct seen *seen)
{
	struct sl_images images = { 0 };
	struct sl_capture *capture = NULL;
	enum sl_status status = sl_capture_open(
		"c.apc", &(struct sl_read_options){ .images = &images }, &capture, &test_error);

	*seen = (struct seen){ 0 };
	if (status == SL_OK) {
		seen->losses = capture->losses;
		see_samples(capture, seen);
		assert_ok(sl_capture_records(capture, ignore_line, NULL, &test_error));
	}
	sl_capture_close(capture);
	sl_images_free(&images);
	return status;
}

static const char xml8[] = "<captured protocol='8'><counters>"
			   "<counter key='0x4' type='ARM_Cortex-A9_ccnt' count='100'/>"
			   "</counters></captured>";

/* clang-format off */
static const uint8_t frames8[] = {
	55, 0, 0, 0, 2, 1,			/* The event frame of CPU 1. */
	3, 10, 2, 4, 0, 0,			/* Coming online. */
	3, 20, 2, 4, 0xac, 0x02, 0,		/* A change of 300, */
	5, 20, 9, 7, 7, 0,			/* and its backtrace, */
	1, 9, 2, '/', 'a', 0x10, 9, 0x20, 9, 7,	/* which introduces a cookie on the way. */
	3, 30, 2, 4, 100, 0,			/* A change whose backtrace was dropped. */
	5, 40, 9, 7, 7, 1, 0x30, 0, 0x10, 9, 0x20, 9, 7, /* A backtrace whose change was. */
	11, 40, 7, 1, 'a',			/* A thread's name. */
	4, 0, 0, 0, 1, 1, 127, 50,		/* A loss, in the timer frame. */
};
/* clang-format on */

TEST(a_change_and_a_backtrace_can_each_come_alone)
{
	struct seen seen;

	write_capture(xml8, frames8, sizeof(frames8));
	assert_ok(read_capture(&seen));
	assert_int_equal(seen.count, 2);
	assert_memory_equal(seen.periods, ((uint64_t[]){ 300, 100 }), 16);
	assert_memory_equal(seen.depths, ((uint32_t[]){ 2, 3 }), 8);
	assert_true(seen.losses.records == 1 && !seen.losses.damaged && !seen.losses.cut);
}

TEST(a_cut_capture_gives_its_whole_messages_and_says_that_it_is_cut)
{
	struct seen seen;

	write_capture(xml8, frames8, 45);
	assert_ok(read_capture(&seen));
	assert_true(seen.count == 1 && seen.losses.cut);
}

TEST(an_unknown_message_costs_only_the_rest_of_its_frame)
{
	uint8_t damaged[sizeof(frames8)];
	struct seen seen;

	memcpy(damaged, frames8, sizeof(damaged));
	damaged[35] = 99;
	write_capture(xml8, damaged, sizeof(damaged));
	assert_ok(read_capture(&seen));
	assert_true(seen.count == 1 && seen.losses.damaged == 24 && seen.losses.records == 1);
}

TEST(a_description_that_cannot_be_used_is_named)
{
	struct seen seen;

	write_capture("<captured protocol='23'/>", frames8, sizeof(frames8));
	assert_fails(read_capture(&seen), "protocol 23");
	write_capture("<captured", frames8, sizeof(frames8));
	assert_fails(read_capture(&seen), "captured.xml is damaged");
}

static void damage_at_random(const char *xml, const uint8_t *data, size_t size)
{
	static uint8_t copy[16 * SL_KIB];
	uint64_t seed = size;
	struct seen seen;

	assert_true(size <= sizeof(copy));
	for (int round = 0; round < 300; round++) {
		enum sl_status status;

		memcpy(copy, data, size);
		for (int hits = 0; hits <= round % 8; hits++)
			copy[test_random(&seed, round % 2 ? size : SL_MIN(size, 1000))] =
				(uint8_t)test_random(&seed, 256);
		write_capture(xml, copy, size);
		status = read_capture(&seen);
		assert_true(status == SL_OK || status == SL_E_FORMAT);
	}
}

TEST(random_damage_to_protocol_8_is_survived)
{
	damage_at_random(xml8, frames8, sizeof(frames8));
}

TEST(random_damage_to_gatords_capture_is_survived)
{
	struct sl_file file;

	assert_ok(sl_file_map(test_shared("captures/apc/page-faults.apc/0000000000"), &file,
			      &test_error));
	damage_at_random("<captured protocol='780'/>", file.data, file.size);
	sl_file_unmap(&file);
}
