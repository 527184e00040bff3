/* The records here are spelt out from <linux/perf_event.h>. tests/cli/sample-fields.sh asks perf.
 */
#include "arch/sample.h"

#include "support/test.h"

#define PAIR(first, second) ((uint64_t)(second) << 32 | (first))
#define KERNEL		    ((uint64_t)PERF_CONTEXT_KERNEL)
#define USER		    ((uint64_t)PERF_CONTEXT_USER)

static const struct sl_perf_attr everything = {
	.sample_type = SL_BITS64(24, 0) & ~(uint64_t)PERF_SAMPLE_WEIGHT,
	.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING,
	.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS,
	.sample_regs_user = 0x5,
	.sample_regs_intr = 0x7,
};

/* clang-format off */
static const uint64_t every_field[] = {
	7, 0xf000, PAIR(10, 11), 5000, 0xda7a, 7, 8, PAIR(3, 0), 100,
	2, 999, 41, 7, 42, 9,			/* Two counts, and their time. */
	6, KERNEL, 0xf000, 0xf100, USER, 0x1000, 0x2000,
	PAIR(12, 1), 2,				/* Raw. */
	1, 31, 0xa0, 0xb0, 0x151, 1,		/* A branch, with its index and counters. */
	PERF_SAMPLE_REGS_ABI_64, 0x51, 0x52,
	16, 0x61, 0x62, 8,			/* A stack that is half used. */
	UINT64_C(0x0003000200000001), 0x50c, 4,	/* Latencies, data source, transaction. */
	PERF_SAMPLE_REGS_ABI_32, 1, 2, 3,
	0x9000, 5, 4096, 4096,			/* Physical address, cgroup, page sizes. */
	8, 0xaa,				/* AUX. */
};
/* clang-format on */

static uint64_t frames[SL_MAX_STORED_FRAMES];

static void assert_is_every_field(const struct sl_sample *sample)
{
	const uint64_t chain[] = { 0xf000, 0xf100, 0x1000, 0x2000 };
	const struct sl_branch_entry branch = { 0xa0, 0xb0, 0x151 };
	struct sl_branch_entry newest;

	assert_true(sample->id == 7 && sample->stream_id == 8 && sample->ip == 0xf000);
	assert_true(sample->pid == 10 && sample->tid == 11 && sample->cpu == 3);
	assert_true(sample->time == 5000 && sample->period == 100);
	assert_true(sample->address == 0xda7a && sample->physical_address == 0x9000);
	assert_true(sample->latency == 1 && sample->latency2 == 2 && sample->latency3 == 3);
	assert_int_equal(sample->data_source, 0x50c);
	assert_true(sample->counts.count == 6 && sl_word_at(sample->counts, 4) == 42);
	assert_true(sample->depth == 4 && sample->kernel_depth == 2);
	assert_memory_equal(sample->frames, chain, sizeof(chain));
	assert_int_equal(sample->branches.count, 1);
	newest = sl_branch_at(sample->branches, 0);
	assert_memory_equal(&newest, &branch, sizeof(branch));
	assert_true(sample->stack.size == 8 && sl_load64(sample->stack.bytes) == 0x61);
}

static bool decode_every_field(size_t size, struct sl_sample *sample)
{
	struct sl_sample_codec codec;

	sl_sample_codec_init(&codec, &everything, false);
	return sl_sample_decode(&codec, PERF_RECORD_MISC_KERNEL, every_field, size, sample, frames);
}

TEST(every_field_of_a_sample_is_found)
{
	struct sl_sample sample;

	assert_true(decode_every_field(sizeof(every_field), &sample));
	assert_is_every_field(&sample);
	assert_int_equal(sample.stack.register_mask, 0x5);
	assert_int_equal(sl_load64(sample.stack.registers + 8), 0x52);
}

TEST(a_sample_that_is_cut_anywhere_is_not_whole)
{
	struct sl_sample sample;

	for (size_t size = 0; size < sizeof(every_field); size++) {
		assert_false(decode_every_field(size, &sample));
		assert_true(sample.depth >= 1);
	}
}

TEST(a_sample_survives_encoding_in_either_byte_order)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		struct sl_sample sample, again;
		struct sl_sample_codec codec;
		uint64_t record[64];
		size_t size;

		decode_every_field(sizeof(every_field), &sample);
		sl_sample_codec_init(&codec, &everything, swapped);
		size = sl_sample_encode(&codec, 0, &sample, record, sizeof(record));
		assert_true(size > sizeof(struct perf_event_header));
		assert_int_equal(sl_sample_encode(&codec, 0, &sample, record, size - 1), 0);
		assert_true(sl_sample_decode(&codec, PERF_RECORD_MISC_KERNEL, record + 1, size - 8,
					     &again, frames));
		assert_is_every_field(&again);
	}
}

TEST(a_big_endian_sample_has_its_bit_fields_at_the_other_end)
{
	const struct sl_perf_attr attr = { .sample_type =
						   PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK };
	/* clang-format off */
	const uint8_t record[] = {
		0, 0, 0, PERF_RECORD_SAMPLE, 0, PERF_RECORD_MISC_USER, 0, 48,
		0, 0, 0, 10, 0, 0, 0, 11,
		0, 0, 0, 0, 0, 0, 0, 1,
		0, 0, 0, 0, 0, 0, 0x12, 0x34,
		0, 0, 0, 0, 0, 0, 0x56, 0x78,
		0x80, 0x12, 0x34, 0, 0, 0, 0, 0, /* Mispredicted, 0x123 cycles, of type 4. */
	};
	/* clang-format on */
	struct sl_sample_codec codec;
	struct sl_branch_entry branch;
	uint8_t again[sizeof(record)];
	struct sl_sample sample;

	sl_sample_codec_init(&codec, &attr, true);
	assert_true(sl_sample_decode(&codec, 0, record + 8, sizeof(record) - 8, &sample, NULL));
	branch = sl_branch_at(sample.branches, 0);
	assert_true(sample.pid == 10 && sample.tid == 11 && sample.cpu == -1);
	assert_true(branch.from == 0x1234 && branch.to == 0x5678);
	assert_int_equal(branch.flags, SL_BRANCH_MISPREDICTED | SL_FIELD(SL_BRANCH_CYCLES, 0x123) |
					       SL_FIELD(SL_BRANCH_TYPE, 4));
	sample.branches = (struct sl_branch_stack){ .entries = &branch, .count = 1 };
	assert_int_equal(
		sl_sample_encode(&codec, PERF_RECORD_MISC_USER, &sample, again, sizeof(again)),
		sizeof(record));
	assert_memory_equal(again, record, sizeof(record));
}

TEST(the_cookie_of_a_deferred_call_chain_is_no_frame)
{
	const struct sl_perf_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN };
	const uint64_t body[] = { 0xf000, 5, KERNEL, 0xf000, 0xf100, SL_PERF_CONTEXT_USER_DEFERRED,
				  77 };
	struct sl_sample_codec codec;
	struct sl_sample sample;

	sl_sample_codec_init(&codec, &attr, false);
	assert_true(sl_sample_decode(&codec, PERF_RECORD_MISC_KERNEL, body, sizeof(body), &sample,
				     frames));
	assert_true(sample.depth == 2 && sample.kernel_depth == 2);
}

TEST(a_sample_without_a_period_gains_the_field)
{
	struct sl_perf_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_WEIGHT };
	const uint64_t after[] = { 0x1000, 50, SL_BIT64(40) };
	struct {
		struct perf_event_header header;
		uint64_t words[3];
	} record = { { PERF_RECORD_SAMPLE, 0, 24 }, { 0x1000, SL_BIT64(40) } };
	struct sl_sample_codec codec;
	struct sl_sample sample;

	sl_sample_codec_init(&codec, &attr, false);
	assert_true(sl_sample_set_period(&codec, &record.header, 50, &record.header));
	assert_memory_equal(record.words, after, sizeof(after));
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	sl_sample_codec_init(&codec, &attr, false);
	assert_true(sl_sample_set_period(&codec, &record.header, 60, &record.header));
	assert_true(sl_sample_decode_record(&codec, &record.header, &sample, NULL));
	assert_true(record.header.size == 32 && sample.period == 60 &&
		    sample.latency == SL_BIT64(40));
}
