#include "core_rig.h"
#include "support/test.h"

#define STEPS 6000

/* Most are in L1, some in L2, and a few far away. */
static uint64_t random_address(uint64_t *seed)
{
	const uint64_t chance = test_random(seed, 2000);

	if (chance < 40)
		return chance ? 0x1000000 + 0x4000 * test_random(seed, 8)
			      : 8 * test_random(seed, 1 << 26);
	return 0x1000040 + 8 * test_random(seed, 128);
}

/* Random instructions, with loads, stores and every kind of branch, on a random path. */
static struct core_rig *make_rig(const char *core, uint32_t thousands_in_detail)
{
	static const uint32_t bodies[] = { 0x8b000000, 0x9b000000, 0xf9400000, 0xf9000000,
					   0xa8c00000, 0x1e602800, 0x9ac00800, 0xf8200000 };
	static const uint32_t ends[] = { 0x54000101, 0x94000100, 0xd61f0000, 0xd65f03c0,
					 0xd503201f };
	struct core_rig *rig = core_rig_new(core, thousands_in_detail);
	uint64_t seed = 7, address = 0x10000;
	uint32_t id = 0;

	for (size_t i = 0; i < CORE_RIG_BLOCKS; i++) {
		const size_t length = 1 + test_random(&seed, CORE_RIG_LENGTH);
		uint32_t code[CORE_RIG_LENGTH];

		for (size_t at = 0; at < length; at++)
			code[at] = bodies[test_random(&seed, SL_COUNT(bodies))] |
				   ((uint32_t)test_random(&seed, UINT32_MAX) & 0x000700e7);
		code[length - 1] = ends[test_random(&seed, SL_COUNT(ends))];
		core_rig_block(rig, address, code, length);
		address += length * SL_A64_SIZE + (i % 8 == 7) * 0x8000;
	}
	for (int step = 0; step < STEPS; step++) {
		id = (id + 1 + (test_random(&seed, 3) ? 0 : test_random(&seed, 64))) %
		     CORE_RIG_BLOCKS;
		core_rig_visit(rig, id);
		for (unsigned int at = 0; at < rig->blocks[id].length; at++)
			if (sl_a64_memory(rig->code[id][at]))
				core_rig_access(rig, at, random_address(&seed));
	}
	return rig;
}

/* It goes through both in detail and by averages. */
static struct core_rig *random_rig(const char *core)
{
	return make_rig(core, 1);
}

TEST(averages_come_close_to_the_detail)
{
	static const enum sl_signal signals[] = { SL_SIGNAL_CYCLE, SL_SIGNAL_STALL_BACKEND,
						  SL_SIGNAL_STALL_FRONTEND };
	struct core_rig *rig = random_rig("neoverse-n1"),
			*exact = make_rig("neoverse-n1", ALL_IN_DETAIL);

	assert_int_not_equal(core_rig_finish(rig, SL_SIGNAL_CYCLE),
			     core_rig_finish(exact, SL_SIGNAL_CYCLE));
	for (size_t i = 0; i < SL_COUNT(signals); i++)
		assert_in_range(rig->counts[signals[i]], exact->counts[signals[i]] * 95 / 100,
				exact->counts[signals[i]] * 105 / 100);
	SL_BITS_EACH(signal, SL_SIGNAL_BIT(MISPREDICT) |
				     SL_SIGNAL_RANGE(ITLB_REFILL, L1D_STORE_REFILL) |
				     SL_SIGNAL_BIT(OPERATION))
		assert_int_equal(rig->counts[signal], exact->counts[signal]);
	core_rig_free(rig);
	core_rig_free(exact);
}

static void check_cuts(const char *core)
{
	struct core_rig *whole = random_rig(core);
	uint64_t seed = 1;

	core_rig_finish(whole, SL_SIGNAL_CYCLE);
	for (int signal = SL_SIGNAL_INSTRUCTION; signal < SL_SIGNAL_EXCEPTION; signal++) {
		struct core_rig *rig;

		if (!whole->counts[signal])
			continue;
		rig = random_rig(core);
		for (bool goes_on = true; goes_on;) {
			struct sl_signal_tally tally = { .wanted = UINT64_MAX };

			sl_signal_tally_limit(
				&tally, signal,
				1 + test_random(&seed, whole->counts[signal] / 50 + 1));
			goes_on = core_rig_step(rig, tally, rig->time + test_random(&seed, 5000));
		}
		assert_memory_equal(rig->counts, whole->counts, sizeof(rig->counts));
		assert_int_equal(rig->time, whole->time);
		core_rig_free(rig);
	}
	core_rig_free(whole);
}

TEST(where_runs_are_cut_changes_no_count_out_of_order)
{
	check_cuts("neoverse-v2");
}

TEST(where_runs_are_cut_changes_no_count_in_order)
{
	check_cuts("cortex-a53");
}

TEST(a_signal_counts_the_same_alone_as_among_the_others)
{
	struct core_rig *all = random_rig("cortex-a72");

	core_rig_finish(all, SL_SIGNAL_CYCLE);
	for (int signal = SL_SIGNAL_NONE; signal < SL_SIGNAL_EXCEPTION; signal++) {
		struct core_rig *rig = random_rig("cortex-a72");

		while (core_rig_step(rig, (struct sl_signal_tally){ .wanted = SL_BIT64(signal) },
				     UINT64_MAX))
			;
		assert_int_equal(rig->counts[signal], all->counts[signal]);
		assert_int_equal(rig->time, all->time);
		core_rig_free(rig);
	}
	core_rig_free(all);
}

/* Where each instruction by itself says that the limit is reached, a run must end. */
TEST(a_limit_ends_a_run_on_the_instruction_that_reaches_it)
{
	const uint64_t signals = SL_SIGNALS_OF_STALLS | SL_SIGNAL_BIT(CYCLE) |
				 SL_SIGNAL_BIT(MISPREDICT) | SL_SIGNAL_BIT(L1I_REFILL) |
				 SL_SIGNAL_BIT(L1D_REFILL);

	SL_BITS_EACH(signal, signals) {
		struct core_rig *rig = random_rig("neoverse-v1"),
				*single = random_rig("neoverse-v1");
		struct sl_signal_tally tally = { .wanted = UINT64_MAX }, one = tally;

		sl_signal_tally_limit(&one, SL_SIGNAL_INSTRUCTION, 1);
		for (uint64_t step = 0; rig->run.position < STEPS / 2; step++) {
			const uint64_t limit =
				1 + step % 9 * (signal < SL_SIGNAL_MISPREDICT ? 100 : 1);
			const uint64_t goal = rig->counts[signal] + limit;

			while (rig->counts[signal] < goal && rig->run.position < STEPS / 2) {
				tally.limits[signal] = 0;
				sl_signal_tally_limit(&tally, signal, goal - rig->counts[signal]);
				core_rig_step(rig, tally, UINT64_MAX);
			}
			while (single->counts[signal] < goal && rig->counts[signal] >= goal)
				assert_non_null(core_rig_step(single, one, UINT64_MAX));
			if (rig->counts[signal] >= goal)
				assert_int_equal(rig->counts[SL_SIGNAL_INSTRUCTION],
						 single->counts[SL_SIGNAL_INSTRUCTION]);
		}
		core_rig_free(rig);
		core_rig_free(single);
	}
}

TEST(the_tally_the_timeline_and_the_time_agree)
{
	struct core_rig *rig = random_rig("neoverse-n1");
	const struct sl_run_timeline *timeline;
	uint64_t cycles = 0;

	while ((timeline = core_rig_step(rig, (struct sl_signal_tally){ 0 }, rig->time + 3))) {
		for (size_t i = 0; i < rig->run.count; i++)
			cycles += sl_run_timeline_cycles_of(timeline, i, 1);
		assert_int_equal(cycles, rig->counts[SL_SIGNAL_CYCLE]);
		assert_int_equal(rig->time, cycles * SL_SECOND / timeline->hertz);
		/* The last block began before the deadline. */
		assert_true(timeline->elapsed[rig->run.count - 1] <=
			    3 * timeline->hertz / SL_SECOND);
	}
	core_rig_free(rig);
}

TEST(with_no_model_the_clock_counts_instructions)
{
	struct core_rig *rig = random_rig(NULL);
	const struct sl_run_timeline *timeline;
	uint64_t seed = 1;

	for (uint64_t time = 0;
	     (timeline = core_rig_step(rig, (struct sl_signal_tally){ 0 }, rig->time + time));
	     time = test_random(&seed, 40)) {
		assert_int_equal(sl_run_timeline_cycles(timeline), rig->run.instructions);
		assert_true(rig->run.instructions <= time * timeline->hertz / SL_SECOND + 1);
	}
	assert_int_equal(rig->counts[SL_SIGNAL_L1D_REFILL], 0);
	core_rig_free(rig);
}

/* Picks */

struct picks {
	struct sl_picker picker;
	uint64_t period;
	SL_VEC(struct sl_picked) all;
};

static bool keep_pick(struct sl_picker *picker, const struct sl_picked *picked)
{
	struct picks *picks = SL_CONTAINER_OF(picker, struct picks, picker);

	assert_true(sl_vec_push(&picks->all, *picked));
	picker->left = picks->period;
	return picks->all.count % 3;
}

/* Takes all of @rig's path, in runs that are cut at random. */
static void pick_from(struct core_rig *rig, uint64_t period, struct picks *picks)
{
	uint64_t seed = period;

	*picks = (struct picks){ { period, keep_pick }, .period = period };
	rig->picker = &picks->picker;
	while (core_rig_step(rig, (struct sl_signal_tally){ .wanted = UINT64_MAX },
			     rig->time + test_random(&seed, 500)))
		;
}

static void check_picks_are_in_step(const struct core_rig *rig, const struct picks *picks)
{
	uint64_t number = 0;

	SL_VEC_EACH(id, &rig->path)
		for (unsigned int at = 0; at < rig->blocks[*id].length; at++)
			if (++number % picks->period == 0)
				assert_int_equal(
					picks->all.items[number / picks->period - 1].address,
					sl_block_address(&rig->blocks[*id], at));
	assert_int_equal(picks->all.count, number / picks->period);
}

TEST(picks_add_up_to_the_counts_and_change_none_in_detail)
{
	struct core_rig *rig = make_rig("neoverse-n1", ALL_IN_DETAIL),
			*plain = make_rig("neoverse-n1", ALL_IN_DETAIL);
	uint64_t mispredictions = 0, refills = 0, walks = 0;
	struct picks picks;

	pick_from(rig, 1, &picks);
	check_picks_are_in_step(rig, &picks);
	core_rig_finish(plain, SL_SIGNAL_CYCLE);
	assert_memory_equal(rig->counts, plain->counts, sizeof(rig->counts));
	SL_VEC_EACH(picked, &picks.all) {
		mispredictions += picked->mispredicted;
		refills += picked->access.refilled;
		walks += picked->access.walked;
		assert_true(picked->total_latency >
			    picked->issue_latency + picked->access.translation_latency);
	}
	assert_int_equal(mispredictions, plain->counts[SL_SIGNAL_MISPREDICT]);
	assert_int_equal(refills, plain->counts[SL_SIGNAL_L1D_REFILL]);
	assert_int_equal(walks, plain->counts[SL_SIGNAL_DTLB_WALK]);
	sl_vec_free(&picks.all);
	core_rig_free(rig);
	core_rig_free(plain);
}

/* A chain of divisions fills the queue only slowly, so its latencies depend on a long past. */
static struct core_rig *chain_rig(const char *core, uint32_t thousands_in_detail)
{
	struct core_rig *rig = core_rig_new(core, thousands_in_detail);
	const uint32_t loop = CORE_RIG_BLOCK(
		rig, 0x10000, 0x9ac10800 /* udiv x0, x0, x1 */, 0xf9400062 /* ldr x2, [x3] */,
		0x8b020004 /* add x4, x0, x2 */, 0x54ffffa1 /* b.ne */);

	for (int round = 0; round < 50000; round++) {
		core_rig_visit(rig, loop);
		core_rig_access(rig, 1, 0x1000000);
	}
	return rig;
}

TEST(a_pick_among_averages_has_the_latencies_that_it_has_in_detail)
{
	struct core_rig *rig = chain_rig("neoverse-v2", 1),
			*exact = chain_rig("neoverse-v2", ALL_IN_DETAIL);
	struct picks ours, theirs;
	uint64_t longest = 0;

	pick_from(rig, 10007, &ours);
	pick_from(exact, 10007, &theirs);
	check_picks_are_in_step(rig, &ours);
	for (size_t i = 0; i < ours.all.count; i++) {
		const struct sl_picked *got = &ours.all.items[i], *wanted = &theirs.all.items[i];

		assert_in_range(got->total_latency + 1, wanted->total_latency,
				wanted->total_latency + 2);
		assert_in_range(got->issue_latency + 1, wanted->issue_latency,
				wanted->issue_latency + 2);
		longest = SL_MAX(longest, got->issue_latency);
	}
	assert_true(longest > 50);
	sl_vec_free(&ours.all);
	sl_vec_free(&theirs.all);
	core_rig_free(rig);
	core_rig_free(exact);
}
