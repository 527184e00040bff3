/* What the driver does not reach. The rest is tested with it. */
#include "hw/brbe.h"

#include "support/test.h"

#define LOOP 0x1000U

/* Runs a loop of a call and a jump back, whose blocks take ever more cycles: 1, 2, 3... */
static void run_loop(struct sl_brbe *brbe, size_t count)
{
	static const uint32_t code[] = { 0x94000001 /* bl .+4 */, 0x17ffffff /* b .-4 */ };
	const struct sl_block blocks[] = { sl_block_make(LOOP, code, 1),
					   sl_block_make(LOOP + SL_A64_SIZE, code + 1, 1) };
	uint32_t path[100];
	const struct sl_run run = { blocks, path, count, .to = 1, .next = LOOP };
	struct sl_run_timeline timeline = { .run = &run };

	for (uint32_t i = 0; i < count; i++) {
		path[i] = i % 2;
		timeline.elapsed[i + 1] = timeline.elapsed[i] + i + 1;
	}
	sl_brbe_follow(brbe, 0, &timeline);
}

static void start(struct sl_brbe *brbe, uint64_t filter)
{
	*brbe = (struct sl_brbe){ 0 };
	sl_brbe_init(brbe, SL_BRBE_MOST_RECORDS);
	sl_model_write(&brbe->model, SL_BRBCR, 8, SL_BRBCR_EL0 | SL_BRBCR_CYCLES | SL_BRBCR_FREEZE);
	sl_model_write(&brbe->model, SL_BRBFCR, 8, filter);
}

static uint64_t info_of(struct sl_brbe *brbe, unsigned int index)
{
	const uint64_t filter = sl_model_read(&brbe->model, SL_BRBFCR, 8) & ~SL_BRBFCR_BANK;

	sl_model_write(&brbe->model, SL_BRBFCR, 8,
		       filter | SL_FIELD(SL_BRBFCR_BANK, index / SL_BRBE_BANK));
	return sl_model_read(&brbe->model, SL_BRBINF(index % SL_BRBE_BANK), 8);
}

TEST(both_banks_have_the_latest_branches_newest_first)
{
	struct sl_brbe brbe;

	start(&brbe, SL_BRBFCR_TYPES);
	run_loop(&brbe, 100);
	for (unsigned int index = 0; index < SL_BRBE_MOST_RECORDS; index++)
		assert_int_equal(sl_brbe_cycles(info_of(&brbe, index)), 100 - index);
}

TEST(cycles_run_on_across_runs_and_branches_that_are_filtered_out)
{
	struct sl_brbe brbe;

	start(&brbe, SL_BRBFCR_INVERT | SL_BRBFCR_DIRECT);
	run_loop(&brbe, 4);
	run_loop(&brbe, 2);
	assert_int_equal(SL_GET(SL_BRBINF_TYPE, info_of(&brbe, 0)), SL_BRBE_DIRECT_CALL);
	assert_int_equal(sl_brbe_cycles(info_of(&brbe, 0)), 4 + 1);
	assert_int_equal(sl_brbe_cycles(info_of(&brbe, 1)), 2 + 3);
	assert_true(info_of(&brbe, 2) & SL_BRBINF_CYCLES_UNKNOWN);
	assert_int_equal(info_of(&brbe, 3), 0);
}

TEST(a_frozen_buffer_takes_no_more)
{
	struct sl_brbe brbe;

	start(&brbe, SL_BRBFCR_TYPES);
	run_loop(&brbe, 2);
	sl_brbe_freeze(&brbe);
	run_loop(&brbe, 2);
	assert_true(info_of(&brbe, 1) & SL_BRBINF_VALID);
	assert_int_equal(info_of(&brbe, 2), 0);
}

TEST(long_times_keep_their_first_nine_bits)
{
	static const uint64_t cases[][2] = {
		{ 255, 255 }, { 256, 256 },	    { 511, 511 },
		{ 513, 512 }, { 0xfffff, 0xff800 }, { 0x100000, UINT32_MAX },
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		assert_int_equal(sl_brbe_cycles(sl_brbe_pack_cycles(cases[i][0])), cases[i][1]);
}
