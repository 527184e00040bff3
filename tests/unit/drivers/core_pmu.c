#include "arch/pmuv3.h"
#include "unit/drivers/pmu_rig.h"

#define RAW(number, ...)                                             \
	(struct sl_perf_attr)                                        \
	{                                                            \
		.type = PERF_TYPE_RAW, .config = number, __VA_ARGS__ \
	}
#define GENERIC(number, ...)                                              \
	(struct sl_perf_attr)                                             \
	{                                                                 \
		.type = PERF_TYPE_HARDWARE, .config = number, __VA_ARGS__ \
	}

enum {
	L1D_REFILL = 0x03,
	LOADS = 0x06,
	STORES = 0x07,
	INSTRUCTIONS = 0x08,
	EXC_TAKEN = 0x09,
	EXC_RETURN = 0x0a,
	TAKEN = 0x0c,
	L2_REFILL = 0x17,
	BRANCHES = 0x21,
};

TEST(six_counters_and_cycles_count_at_once)
{
	static const struct {
		uint64_t number, per_round;
	} events[] = { { LOADS, 1 }, { STORES, 1 },	{ INSTRUCTIONS, RIG_LOOP_LENGTH },
		       { TAKEN, 1 }, { L1D_REFILL, 1 }, { BRANCHES, 1 } };
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int handles[SL_COUNT(events)], cycles, unused;

	for (size_t i = 0; i < SL_COUNT(events); i++)
		handles[i] = pmu_rig_open(rig, RAW(events[i].number), 0, i ? handles[0] : -1);
	cycles = pmu_rig_open(rig, RAW(SL_PMUV3_CPU_CYCLES), 0, handles[0]);
	assert_fails(pmu_rig_try(rig, RAW(LOADS), 0, handles[0], &unused),
		     "more than the 6 counters");
	assert_int_equal(test_error.errnum, EINVAL);
	pmu_rig_loop(rig, 0, 2500);
	assert_int_equal(pmu_rig_read(rig, cycles).count, rig->time);
	pmu_rig_loop(rig, 1, 100);
	for (size_t i = 0; i < SL_COUNT(events); i++)
		assert_int_equal(pmu_rig_read(rig, handles[i]).count, 2500 * events[i].per_round);
	pmu_rig_free(rig);
}

TEST(a_second_cycles_event_takes_an_event_counter)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int first = pmu_rig_open(rig, GENERIC(PERF_COUNT_HW_CPU_CYCLES), 0, -1);
	int second = pmu_rig_open(rig, GENERIC(PERF_COUNT_HW_CPU_CYCLES), 0, first);

	pmu_rig_loop(rig, 0, 10);
	assert_int_equal(pmu_rig_read(rig, second).count, rig->time);
	pmu_rig_free(rig);
}

TEST(a_count_stays_whole_across_32_bit_overflows)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int event = pmu_rig_open(rig, RAW(INSTRUCTIONS), 0, -1);

	/* Each leap stops just short of the overflow, and the loop then crosses it. */
	for (int i = 0; i < 5; i++) {
		uint64_t since = i ? rig->instructions - *sl_vec_last(&rig->interrupts) : 0;

		pmu_rig_leap(rig, 0, INT32_MAX - since - 7);
		pmu_rig_loop(rig, 0, 3);
	}
	assert_int_equal(rig->interrupts.count, 5);
	assert_true(rig->instructions > 2 * (uint64_t)UINT32_MAX);
	assert_int_equal(pmu_rig_read(rig, event).count, rig->instructions);
	pmu_rig_free(rig);
}

TEST(counters_started_near_their_limit_lose_nothing)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 7);
	int loads = pmu_rig_open(rig, RAW(LOADS), 0, -1);
	int chained = pmu_rig_open(rig, RAW(INSTRUCTIONS, .config1 = 1), 0, -1);
	int cycles = pmu_rig_open(rig, RAW(SL_PMUV3_CPU_CYCLES), 0, -1);

	pmu_rig_loop(rig, 0, 100);
	assert_true(rig->interrupts.count > 100);
	assert_int_equal(pmu_rig_read(rig, loads).count, 100);
	assert_int_equal(pmu_rig_read(rig, chained).count, 100 * RIG_LOOP_LENGTH);
	assert_int_equal(pmu_rig_read(rig, cycles).count, rig->time);
	pmu_rig_free(rig);
}

TEST(a_long_event_chains_two_counters_and_needs_no_interrupts)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int leader = pmu_rig_open(rig, RAW(INSTRUCTIONS, .config1 = 1), 0, -1), unused;

	pmu_rig_open(rig, RAW(INSTRUCTIONS, .config1 = 1), 0, leader);
	pmu_rig_open(rig, RAW(INSTRUCTIONS, .config1 = 1), 0, leader);
	assert_fails(pmu_rig_try(rig, RAW(LOADS), 0, leader, &unused), "more than the 6 counters");
	for (int i = 0; i < 10; i++)
		pmu_rig_leap(rig, 0, 3000000000);
	assert_int_equal(pmu_rig_read(rig, leader).count, 30000000000);
	assert_int_equal(rig->interrupts.count, 0);
	pmu_rig_free(rig);
}

TEST(chain_cannot_be_opened_directly)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int unused;

	assert_fails(pmu_rig_try(rig, RAW(SL_PMUV3_CHAIN), 0, -1, &unused), "use the term 'long'");
	assert_int_equal(test_error.errnum, EINVAL);
	pmu_rig_free(rig);
}

TEST(filters_choose_the_exception_level)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int user = pmu_rig_open(rig, RAW(INSTRUCTIONS, .exclude_kernel = 1), 0, -1);
	int kernel = pmu_rig_open(rig, RAW(INSTRUCTIONS, .exclude_user = 1), 0, -1);
	int cycles = pmu_rig_open(rig, RAW(SL_PMUV3_CPU_CYCLES, .exclude_user = 1), 0, -1);
	int taken = pmu_rig_open(rig, RAW(EXC_TAKEN, .exclude_kernel = 1), 0, -1);
	int returns = pmu_rig_open(rig, RAW(EXC_RETURN, .exclude_user = 1), 0, -1), unused;

	pmu_rig_loop(rig, 0, 10);
	assert_int_equal(pmu_rig_read(rig, user).count, 10 * RIG_LOOP_LENGTH);
	assert_int_equal(pmu_rig_read(rig, kernel).count, 0);
	assert_int_equal(pmu_rig_read(rig, cycles).count, 0);
	assert_int_equal(pmu_rig_read(rig, taken).count, 1);
	assert_int_equal(pmu_rig_read(rig, returns).count, 1);
	assert_fails(pmu_rig_try(rig, RAW(LOADS, .exclude_idle = 1), 0, -1, &unused), "idle");
	assert_int_equal(test_error.errnum, EOPNOTSUPP);
	pmu_rig_free(rig);
}

/* The nth overflow must come when @first + n * @step instructions have run. */
static void assert_lands(struct sl_perf_attr attr, uint64_t first, uint64_t step)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	sl_perf_switch(rig->perf, 0, rig->task, false);
	pmu_rig_open(rig, attr, 0, -1);
	pmu_rig_loop(rig, 0, 3000);
	assert_int_equal(rig->interrupts.count, (rig->instructions - first) / step + 1);
	for (size_t n = 0; n < rig->interrupts.count; n++)
		assert_int_equal(rig->interrupts.items[n], first + n * step);
	pmu_rig_free(rig);
}

TEST(an_exact_event_interrupts_on_the_instruction_that_overflowed)
{
	assert_lands(RAW(INSTRUCTIONS, .sample_period = 1), 1, 1);
	assert_lands(RAW(INSTRUCTIONS, .sample_period = 1003), 1003, 1003);
	assert_lands(RAW(INSTRUCTIONS, .sample_period = 13, .config1 = 1), 13, 13);
	assert_lands(RAW(LOADS, .sample_period = 7), 6 * 5 + 2, 7 * 5);
	assert_lands(RAW(STORES, .sample_period = 7), 6 * 5 + 4, 7 * 5);
	assert_lands(RAW(TAKEN, .sample_period = 7), 7 * 5, 7 * 5);
}

TEST(cycles_that_pass_beyond_an_overflow_count_towards_the_next)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	sl_perf_switch(rig->perf, 0, rig->task, false);
	pmu_rig_open(rig, RAW(SL_PMUV3_CPU_CYCLES, .sample_period = 1000), 0, -1);
	pmu_rig_loop(rig, 0, 3000);
	assert_int_equal(rig->interrupts.count, rig->time / 1000);
	pmu_rig_free(rig);
}

TEST(a_modelled_event_interrupts_on_the_instruction_that_overflowed)
{
	assert_lands(RAW(L1D_REFILL, .sample_period = 7), 6 * 5 + 2, 7 * 5);
	/* The first three refills are for the loop's own line, and for two walks. */
	assert_lands(RAW(L2_REFILL, .sample_period = 7), 3 * 5 + 2, 7 * 5);
}

TEST(each_kind_of_core_has_its_own_pmu)
{
	struct pmu_rig *rig = pmu_rig_new("juno", 0);
	struct sl_perf_attr big = { .type = pmu_rig_type(rig, "armv8_cortex_a57"),
				    .config = LOADS };
	uint64_t named = (uint64_t)big.type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_INSTRUCTIONS;
	int event;

	assert_string_equal(sl_perf_file(rig->perf, SL_PERF_DEVICES "/armv8_cortex_a53/cpus"),
			    "2-5");
	assert_fails(pmu_rig_try(rig, big, 2, -1, &event), "");
	assert_int_equal(test_error.errnum, ENOENT);
	assert_fails(pmu_rig_try(rig, GENERIC(named), 2, -1, &event), "");
	event = pmu_rig_open(rig, GENERIC(PERF_COUNT_HW_INSTRUCTIONS), 2, -1);
	pmu_rig_loop(rig, 2, 10);
	assert_int_equal(pmu_rig_read(rig, event).count, 10 * RIG_LOOP_LENGTH);
	pmu_rig_free(rig);
}
