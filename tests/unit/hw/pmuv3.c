/* What the driver does not reach. The rest is tested with it. */
#include "arch/pmuv3.h"

#include "hw/pmu.h"
#include "support/test.h"

extern const struct sl_pmu_hardware sl_pmuv3_hardware;

struct bench {
	struct sl_pmu_model pmu;
	uint64_t rest_of_pmu[640];
	uint64_t prepared;
	struct sl_core core;
	struct sl_pmu_place place;
};

static void put(struct bench *bench, uint32_t index, uint64_t value)
{
	sl_model_write(&bench->pmu.model, index, 8, value);
}

static uint64_t get(struct bench *bench, uint32_t index)
{
	return sl_model_read(&bench->pmu.model, index, 8);
}

static void start(struct bench *bench, uint32_t counters)
{
	assert_true(sl_pmuv3_hardware.size <= offsetof(struct bench, prepared));
	*bench = (struct bench){ .pmu = { .prepared = &bench->prepared,
					  .core = &bench->core,
					  .place = &bench->place } };
	sl_pmuv3_hardware.init(&bench->pmu);
	put(bench, SL_PMCR, SL_PMCR_ENABLE);
	put(bench, SL_PMCNTENSET, counters);
}

static void spend(struct bench *bench, unsigned int level, uint64_t cycles)
{
	uint64_t counts[SL_SIGNALS] = { [SL_SIGNAL_CYCLE] = cycles };

	sl_pmuv3_hardware.count(&bench->pmu, (struct sl_pmu_source){ .level = level }, counts);
}

TEST(only_six_counters_and_cycles_exist)
{
	struct bench bench;

	start(&bench, UINT32_MAX);
	assert_int_equal(get(&bench, SL_PMCR), 6 << 11 | 1);
	assert_int_equal(get(&bench, SL_PMCNTENCLR), 0x8000003f);
	put(&bench, SL_PMEVCNTR(6), 5);
	assert_int_equal(get(&bench, SL_PMEVCNTR(6)), 0);
}

TEST(enabling_the_cycle_counter_asks_for_cycles)
{
	struct bench bench;

	start(&bench, SL_BIT(31));
	assert_int_equal(bench.prepared, SL_SIGNAL_BIT(CYCLE));
}

TEST(the_line_is_raised_while_an_enabled_overflow_is_flagged)
{
	struct bench bench;

	start(&bench, SL_BIT(31));
	put(&bench, SL_PMCCNTR, UINT32_MAX - 1);
	spend(&bench, 0, 1);
	assert_int_equal(get(&bench, SL_PMOVSSET), 0);
	spend(&bench, 0, 1);
	assert_int_equal(get(&bench, SL_PMCCNTR), SL_BIT64(32));
	assert_false(bench.pmu.model.irq);
	put(&bench, SL_PMINTENSET, SL_BIT(31));
	assert_true(bench.pmu.model.irq);
	put(&bench, SL_PMCR, 0);
	assert_false(bench.pmu.model.irq);
	put(&bench, SL_PMCR, SL_PMCR_ENABLE);
	put(&bench, SL_PMOVSCLR, SL_BIT(31));
	assert_false(bench.pmu.model.irq);
}

TEST(the_two_reset_bits_clear_their_own_counters)
{
	struct bench bench;

	start(&bench, 0);
	put(&bench, SL_PMCCNTR, 7);
	put(&bench, SL_PMEVCNTR(5), 9);
	put(&bench, SL_PMCR, SL_PMCR_RESET_EVENTS);
	assert_int_equal(get(&bench, SL_PMEVCNTR(5)), 0);
	assert_int_equal(get(&bench, SL_PMCCNTR), 7);
	put(&bench, SL_PMCR, SL_PMCR_RESET_CYCLES);
	assert_int_equal(get(&bench, SL_PMCCNTR), 0);
}

TEST(the_selected_counter_answers_at_pmxev)
{
	struct bench bench;

	start(&bench, SL_BIT(3));
	put(&bench, SL_PMSELR, 3);
	put(&bench, SL_PMXEVTYPER, SL_PMUV3_CPU_CYCLES);
	put(&bench, SL_PMXEVCNTR, 100);
	spend(&bench, 0, 5);
	spend(&bench, 2, 1000);
	assert_int_equal(get(&bench, SL_PMEVCNTR(3)), 105);
	assert_int_equal(get(&bench, SL_PMXEVCNTR), 105);
}

TEST(a_software_increment_carries_into_a_chained_counter)
{
	struct bench bench;

	start(&bench, SL_BITS(3, 2));
	put(&bench, SL_PMEVTYPER(3), SL_PMUV3_CHAIN);
	put(&bench, SL_PMEVCNTR(2), UINT32_MAX);
	put(&bench, SL_PMSWINC, UINT32_MAX);
	assert_int_equal(get(&bench, SL_PMEVCNTR(0)), 0);
	assert_int_equal(get(&bench, SL_PMEVCNTR(2)), 0);
	assert_int_equal(get(&bench, SL_PMEVCNTR(3)), 1);
}

TEST(pmceid_names_the_implemented_events)
{
	struct bench bench;

	start(&bench, 0);
	assert_true(get(&bench, SL_PMCEID0) & SL_BIT(0x08));
	assert_true(get(&bench, SL_PMCEID1) & SL_BIT(0x21 - 32));
	assert_false(get(&bench, SL_PMCEID1) & SL_BIT(0x20 - 32));
	assert_true(get(&bench, SL_PMCEID1) & SL_BIT(0x3f - 32));
	strcpy(bench.core.lacks, "op_*, stall_slot*");
	assert_false(get(&bench, SL_PMCEID1) & SL_BIT(0x3f - 32));
}
