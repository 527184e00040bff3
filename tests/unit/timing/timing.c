#include "soc/soc.h"
#include "support/test.h"

#define LDR  0xf9400001
#define UDIV 0x9ac20820
#define NOP  0xd503201f
#define B    0x17fffffd

#define START	    1000
#define ROUNDS	    100
#define LOOP_LENGTH 4
#define LOOP_CYCLES (2 + 12 + 1 + 1)

/* A loop on the first CPU of quad, which has two cycles to the nanosecond. */
struct bench {
	struct sl_platform platform;
	struct sl_timing *timing;
	struct sl_block block;
	struct sl_block_cost cost;
	struct sl_run run;
};

static void bench_start(struct bench *bench)
{
	static const uint32_t loop[LOOP_LENGTH] = { LDR, UDIV, NOP, B };

	*bench = (struct bench){ .block = sl_block_make(0x1000, loop, LOOP_LENGTH) };
	assert_ok(sl_platform_load("quad", &bench->platform, &test_error));
	assert_ok(sl_timing_new(&bench->platform, &bench->timing, &test_error));
	bench->cost = sl_timing_block_cost(bench->timing, &bench->block);
}

static void bench_end(struct bench *bench)
{
	sl_timing_free(bench->timing);
	sl_platform_free(&bench->platform);
}

/* From instruction @from of the first round to before instruction @to of the last. */
static const struct sl_run_timeline *run_loop(struct bench *bench, unsigned int from,
					      unsigned int to, uint64_t deadline,
					      struct sl_signal_tally *tally)
{
	static const uint32_t path[ROUNDS];

	bench->run = (struct sl_run){ &bench->block, path, ROUNDS, from, .costs = &bench->cost };
	sl_run_cut(&bench->run, ROUNDS, to);
	return sl_timing_run(bench->timing, 0, &bench->run,
			     (struct sl_time_slot){ START, deadline }, tally);
}

TEST(the_tally_the_timeline_and_the_time_agree)
{
	struct sl_signal_tally tally = { .wanted = SL_SIGNAL_BIT(CYCLE) };
	const struct sl_run_timeline *timeline;
	struct bench bench;

	bench_start(&bench);
	timeline = run_loop(&bench, 1, 2, UINT64_MAX, &tally);
	assert_int_equal(sl_run_timeline_cycles(timeline), ROUNDS * LOOP_CYCLES - 2 - 2);
	assert_int_equal(sl_run_timeline_cycles_of(timeline, 0, 2), 2 * LOOP_CYCLES - 2);
	assert_int_equal(sl_run_timeline_cycles_before(timeline, 0, 2), 12);
	assert_int_equal(sl_run_timeline_cycles_before(timeline, 1, 2), 2 + 12);
	assert_int_equal(tally.counts[SL_SIGNAL_CYCLE], sl_run_timeline_cycles(timeline));
	assert_int_equal(timeline->end, START + sl_run_timeline_cycles(timeline) / 2);
	bench_end(&bench);
}

TEST(fractions_of_a_nanosecond_carry_over_to_the_next_run)
{
	struct bench bench;
	uint64_t total = 0;

	bench_start(&bench);
	for (int i = 0; i < 2; i++)
		total += run_loop(&bench, 0, 3, UINT64_MAX, NULL)->end - START;
	assert_int_equal(total, ROUNDS * LOOP_CYCLES - 1);
	bench_end(&bench);
}

TEST(a_run_ends_with_the_first_block_that_passes_the_deadline)
{
	struct bench bench;

	bench_start(&bench);
	for (uint64_t deadline = START - 1; deadline < START + ROUNDS * LOOP_CYCLES; deadline++) {
		const uint64_t cycles = deadline < START ? 0 : 2 * (deadline - START);
		const uint64_t rounds = SL_MIN(cycles / LOOP_CYCLES + 1, ROUNDS);

		assert_int_equal(run_loop(&bench, 0, LOOP_LENGTH, deadline, NULL)->end,
				 START + rounds * LOOP_CYCLES / 2);
		assert_int_equal(bench.run.instructions, rounds * LOOP_LENGTH);
	}
	bench_end(&bench);
}

TEST(a_limit_of_cycles_ends_a_run_on_the_instruction_that_reaches_it)
{
	static const struct {
		uint64_t limit, instructions, cycles;
	} cases[] = { { 1, 1, 2 },   { 2, 1, 2 },   { 3, 2, 14 },
		      { 16, 4, 16 }, { 17, 5, 18 }, { 47, 11, 47 } };
	struct bench bench;

	bench_start(&bench);
	for (size_t i = 0; i < SL_COUNT(cases); i++) {
		struct sl_signal_tally tally = { .wanted = SL_SIGNAL_BIT(CYCLE) };

		sl_signal_tally_limit(&tally, SL_SIGNAL_CYCLE, cases[i].limit);
		run_loop(&bench, 0, LOOP_LENGTH, UINT64_MAX, &tally);
		assert_int_equal(bench.run.instructions, cases[i].instructions);
		assert_int_equal(tally.counts[SL_SIGNAL_CYCLE], cases[i].cycles);
	}
	bench_end(&bench);
}
