#include "core_rig.h"
#include "support/test.h"

#define ADD(d, n)	(0x91000400U | (n) << 5 | (d))
#define MUL(d, n)	(0x9b007c00U | (n) << 16 | (n) << 5 | (d))
#define FMADD(d, n, a)	(0x1f400000U | (n) << 16 | (a) << 10 | (n) << 5 | (d))
#define LDR(t, n)	(0xf9400000U | (n) << 5 | (t))
#define LDR_AFTER(t, n) (0xf8408400U | (n) << 5 | (t))
#define STR(t, n)	(0xf9000000U | (n) << 5 | (t))
#define UDIV_X0		0x9ac10800U
#define B		0x14000100U
#define B_NE		0x54000101U
#define BL		0x94000100U
#define BR		0xd61f0000U
#define RET		0xd65f03c0U

#define N1     "neoverse-n1"
#define ROUNDS 1000
#define DATA   0x100000

/* Hundredths of a cycle for each round of a loop, whose accesses are all to one word. */
static uint64_t loop_time(const char *core, const uint32_t *code, size_t length)
{
	struct core_rig *rig = core_rig_new(core, ALL_IN_DETAIL);
	uint64_t cycles = 0;

	core_rig_block(rig, 0x1000, code, length);
	for (int pass = 0; pass < 2; pass++) {
		for (int round = 0; round < ROUNDS; round++) {
			core_rig_visit(rig, 0);
			for (unsigned int i = 0; i < length; i++)
				if (sl_a64_memory(code[i]))
					core_rig_access(rig, i, DATA);
		}
		cycles = core_rig_finish(rig, SL_SIGNAL_CYCLE);
	}
	core_rig_free(rig);
	return (100 * cycles + ROUNDS / 2) / ROUNDS;
}

#define LOOP(core, ...)                                       \
	loop_time(core, (const uint32_t[]){ __VA_ARGS__, B }, \
		  SL_COUNT(((const uint32_t[]){ __VA_ARGS__, B })))

TEST(a_chain_takes_its_latencies_from_one_block_to_the_next)
{
	assert_int_equal(LOOP(N1, ADD(0, 0), ADD(0, 0), ADD(0, 0)), 300);
	assert_int_equal(LOOP(N1, MUL(0, 1), ADD(1, 0)), 500);
	assert_int_equal(LOOP(N1, LDR(0, 0)), 400);
	assert_int_equal(LOOP(N1, LDR_AFTER(1, 0)), 100);
}

TEST(an_accumulator_may_arrive_late)
{
	assert_int_equal(LOOP(N1, FMADD(0, 0, 1)), 400);
	assert_int_equal(LOOP(N1, FMADD(0, 1, 0)), 200);
}

TEST(independent_work_is_bounded_by_ports_width_and_taken_branches)
{
	assert_int_equal(LOOP(N1, MUL(0, 9), MUL(1, 9)), 600);
	assert_int_equal(LOOP("neoverse-v1", MUL(0, 9), MUL(1, 9)), 100);
	assert_int_equal(LOOP(N1, LDR(0, 9), LDR(1, 9), LDR(2, 9), LDR(3, 9), LDR(4, 9)), 250);
	assert_int_equal(LOOP(N1, ADD(0, 9), ADD(1, 9), LDR(2, 9), LDR(3, 9), ADD(4, 9), ADD(5, 9),
			      ADD(6, 9)),
			 200);
	assert_int_equal(LOOP("neoverse-v2", ADD(0, 9)), 100);
}

TEST(a_change_of_thread_is_not_taken_for_straight_code)
{
	struct core_rig *rig = core_rig_new(N1, ALL_IN_DETAIL);

	CORE_RIG_BLOCK(rig, 0x1000, ADD(0, 0));
	CORE_RIG_BLOCK(rig, 0x9000, ADD(0, 0), B);
	for (uint32_t i = 0; i < 2 * ROUNDS; i++)
		core_rig_visit(rig, i % 2);
	assert_in_range(core_rig_finish(rig, SL_SIGNAL_CYCLE), 2 * ROUNDS, 4 * ROUNDS);
	core_rig_free(rig);
}

TEST(only_an_out_of_order_core_runs_past_an_instruction_that_waits)
{
#define TWO_PAIRS LDR(0, 9), ADD(1, 0), LDR(2, 9), ADD(3, 2)
	assert_int_equal(LOOP(N1, TWO_PAIRS), 200);
	assert_int_equal(LOOP("cortex-a53", TWO_PAIRS), 500);
	assert_int_equal(LOOP("cortex-a53", LDR(0, 9), LDR(2, 9), ADD(1, 0), ADD(3, 2)), 400);
}

TEST(an_in_order_core_may_need_an_address_sooner_than_other_operands)
{
	assert_int_equal(LOOP("cortex-a53", LDR(0, 0), ADD(1, 9), ADD(2, 9)), 300);
	assert_int_equal(LOOP("cortex-a53", LDR(0, 0), ADD(0, 0)), 400);
}

/* Each round's chain of 7 cycles a step is independent of the last. The queue holds 16. */
TEST(a_full_queue_keeps_one_chain_from_overlapping_the_next)
{
#define THREE FMADD(0, 0, 9), FMADD(0, 0, 9), FMADD(0, 0, 9)
	assert_in_range(LOOP("cortex-a72", FMADD(0, 9, 9), THREE), 300, 400);
	assert_true(LOOP("cortex-a72", FMADD(0, 9, 9), THREE, THREE, THREE, THREE, THREE, THREE,
			 THREE) > 5000);
}

TEST(a_load_waits_for_the_store_before_it)
{
	assert_int_equal(LOOP(N1, LDR(0, 9), ADD(0, 0), STR(0, 9)), 650);
	assert_int_equal(LOOP(N1, LDR(0, 9), ADD(0, 0), STR(1, 9)), 100);
}

/* A loop that loads from a new line each time, with @padding other instructions. */
static struct core_rig *miss_in_loop(const char *core, uint32_t load, size_t padding)
{
	struct core_rig *rig = core_rig_new(core, ALL_IN_DETAIL);
	uint64_t seed = 1;

	CORE_RIG_BLOCK(rig, 0x1000, ADD(5, 9), load, B);
	CORE_RIG_BLOCK(rig, 0x1040, ADD(2, 9), ADD(3, 9), ADD(4, 9), B);
	for (int round = 0; round < ROUNDS; round++) {
		core_rig_visit(rig, 0);
		core_rig_access(rig, 1, DATA + 64 * (32 * test_random(&seed, 128) + round / 32));
		for (size_t i = 0; i < padding; i += 4)
			core_rig_visit(rig, 1);
	}
	return rig;
}

static uint64_t miss_time(uint32_t load, size_t padding)
{
	struct core_rig *rig = miss_in_loop(N1, load, padding);
	const uint64_t cycles = core_rig_finish(rig, SL_SIGNAL_CYCLE);

	core_rig_free(rig);
	return cycles;
}

TEST(misses_overlap_if_they_are_independent_and_within_the_window)
{
	const uint64_t chained = miss_time(LDR(0, 0), 0);

	assert_true(chained > 150 * ROUNDS);
	assert_true(miss_time(LDR(0, 1), 0) < chained / 8);
	assert_true(miss_time(LDR(0, 1), 132) > chained * 9 / 10);
}

TEST(samples_of_cycles_and_stalls_land_on_the_load_that_misses)
{
	static const enum sl_signal signals[] = { SL_SIGNAL_CYCLE, SL_SIGNAL_STALL_BACKEND,
						  SL_SIGNAL_STALL_MEMORY, SL_SIGNAL_STALL_SLOT };

	for (size_t i = 0; i < SL_COUNT(signals); i++) {
		struct core_rig *rig = miss_in_loop("neoverse-v1", LDR(0, 0), 8);
		struct sl_signal_tally tally = { .wanted = SL_BIT64(signals[i]) };
		unsigned int samples = 0, on_load = 0;

		sl_signal_tally_limit(&tally, signals[i], 997);
		for (; core_rig_step(rig, tally, UINT64_MAX); samples++)
			on_load += rig->run.path[rig->run.count - 1] == 0 && rig->run.to == 2;
		assert_true(samples > 100 && on_load > samples * 95 / 100);
		core_rig_free(rig);
	}
}

TEST(samples_land_on_the_instruction_that_stalls_in_a_block_that_is_charged_its_average)
{
	struct core_rig *rig = core_rig_new(N1, 0);
	struct sl_signal_tally tally = { .wanted = SL_SIGNAL_BIT(CYCLE) };
	unsigned int samples[6] = { 0 };

	/* A chain of 1, 12, 1 and 4 cycles. */
	CORE_RIG_BLOCK(rig, 0x1000, ADD(0, 0), UDIV_X0, ADD(0, 0), MUL(0, 0), B);
	for (int round = 0; round < 20 * ROUNDS; round++)
		core_rig_visit(rig, 0);
	sl_signal_tally_limit(&tally, SL_SIGNAL_CYCLE, 200);
	for (uint64_t seed = 1; core_rig_step(rig, tally, UINT64_MAX); samples[rig->run.to]++)
		tally.limits[SL_SIGNAL_CYCLE] = 100 + test_random(&seed, 180);
	assert_in_range(rig->counts[SL_SIGNAL_CYCLE], 360 * ROUNDS, 361 * ROUNDS);
	assert_in_range(samples[2], 1150, 1350);
	assert_in_range(samples[4], 330, 500);
	core_rig_free(rig);
}

/* A branch that is taken as @pattern says, or at random if it is NULL. */
static struct core_rig *branch_in_loop(const char *core, const char *pattern)
{
	struct core_rig *rig = core_rig_new(core, ALL_IN_DETAIL);
	uint64_t seed = 1;

	CORE_RIG_BLOCK(rig, 0x1000, B_NE);
	CORE_RIG_BLOCK(rig, 0x1004, ADD(0, 9), B);
	CORE_RIG_BLOCK(rig, 0x1020, ADD(0, 9), B);
	for (size_t round = 0; round < 4 * ROUNDS; round++) {
		core_rig_visit(rig, 0);
		core_rig_visit(rig, 1 + (pattern ? pattern[round % strlen(pattern)] == 'T'
						 : (uint32_t)test_random(&seed, 2)));
	}
	core_rig_finish(rig, SL_SIGNAL_CYCLE);
	return rig;
}

static uint64_t misses(const char *pattern)
{
	struct core_rig *rig = branch_in_loop(N1, pattern);
	const uint64_t count = rig->counts[SL_SIGNAL_MISPREDICT];

	core_rig_free(rig);
	return count;
}

TEST(the_predictor_learns_patterns_and_cannot_learn_chance)
{
	assert_in_range(misses("T"), 0, 2);
	assert_in_range(misses("TTnTnnnTnTTTn"), 1, 40);
	assert_in_range(misses("TTTTTTTTTTTTTTTTTTTTTTTn"), 1, 20);
	assert_in_range(misses(NULL), 1850, 2150);
}

TEST(the_predictor_learns_targets_by_their_history_and_returns_by_their_calls)
{
	static const uint32_t order[] = { 0, 1, 0, 2, 2, 1, 3 };
	struct core_rig *rig = core_rig_new(N1, ALL_IN_DETAIL);

	CORE_RIG_BLOCK(rig, 0x1000, BL);
	CORE_RIG_BLOCK(rig, 0x1400, BR);
	CORE_RIG_BLOCK(rig, 0x1004, B);
	for (uint64_t i = 0; i < 4; i++)
		CORE_RIG_BLOCK(rig, 0x2000 + 0x44 * i, RET);
	for (size_t round = 0; round < ROUNDS; round++) {
		core_rig_visit(rig, 0);
		core_rig_visit(rig, 1);
		core_rig_visit(rig, 3 + order[round % SL_COUNT(order)]);
		core_rig_visit(rig, 2);
	}
	assert_in_range(core_rig_finish(rig, SL_SIGNAL_MISPREDICT), 4, 30);
	core_rig_free(rig);
}

/* Arm's formulas move these cycles from the two kinds of stall to bad speculation. */
TEST(each_core_counts_the_stalls_after_a_misprediction_as_its_pmu_does)
{
	static const struct {
		const char *core;
		uint64_t slots, front_end, back_end;
	} cases[] = { { N1, 4, 11, 0 }, { "neoverse-v1", 8, 4, 0 }, { "neoverse-v2", 8, 1, 3 } };

	for (size_t i = 0; i < SL_COUNT(cases); i++) {
		struct core_rig *rig = branch_in_loop(cases[i].core, NULL);
		const uint64_t *counts = rig->counts, count = counts[SL_SIGNAL_MISPREDICT];
		const uint64_t slots = cases[i].slots * counts[SL_SIGNAL_CYCLE];

		assert_in_range(counts[SL_SIGNAL_CYCLE] / count, 12, 16);
		assert_in_range(counts[SL_SIGNAL_STALL_FRONTEND] / count, cases[i].front_end,
				cases[i].front_end + 2);
		assert_in_range((counts[SL_SIGNAL_STALL_BACKEND] + count / 2) / count,
				cases[i].back_end, cases[i].back_end);
		assert_in_range(counts[SL_SIGNAL_OPERATION_BEGUN] + counts[SL_SIGNAL_STALL_SLOT],
				slots - 3, slots + cases[i].slots);
		core_rig_free(rig);
	}
}
