/* The counters, sequencer and selectors, programmed through the tracer's registers. */
#include "hw/coresight/resources.h"

#include "arch/coresight.h"
#include "unit/drivers/coresight/judge.h"

#define BLOCKS 20000
#define ALWAYS SL_ETM4_EVENT_ALWAYS
#define CLOCK  (ALWAYS | SL_TRCCNTCTLR_SELF_RELOAD)

#define COUNTER_AT_ZERO(n) (0x20000U | SL_BIT(n))
#define IN_STATE(n)	   (0x20000U | SL_BIT(4 + (n)))
#define AT_POINT(n)	   (0x40000U | SL_BIT(n))
#define IN_RANGE(n)	   (0x50000U | SL_BIT(n))

/* The first cycles of the view event, as a picture. */
static void assert_view(struct sl_resources resources, const char *expected)
{
	char seen[64] = "";

	sl_resources_start(&resources);
	for (size_t i = 0; expected[i]; i++) {
		seen[i] = resources.in_view ? '#' : '.';
		sl_resources_pass(&resources, 1);
	}
	assert_string_equal(seen, expected);
}

TEST(a_counter_stays_at_zero_unless_it_reloads_itself)
{
	struct sl_resources resources = { .selectors[2] = COUNTER_AT_ZERO(0), .view_event = 2 };

	resources.counters[0] = (struct sl_trace_counter){ ALWAYS, .reload = 3, .value = 2 };
	assert_view(resources, "..##########");
	resources.counters[0].control = CLOCK;
	assert_view(resources, "...#...#...#");
	resources.selectors[2] |= SL_TRCRSCTLR_INVERT;
	assert_view(resources, "###.###.###.");
}

TEST(a_chained_counter_counts_the_reloads_of_the_one_below)
{
	const struct sl_resources resources = {
		.selectors[2] = COUNTER_AT_ZERO(1),
		.counters = { { CLOCK, 1, 1 },
			      { SL_TRCCNTCTLR_CHAIN | SL_TRCCNTCTLR_SELF_RELOAD, 2, 2 } },
		.view_event = 2,
	};

	assert_view(resources, "......#.....#.....#");
}

TEST(a_pair_of_selectors_makes_and_nand_and_or)
{
	struct sl_resources resources = {
		.selectors = { [4] = COUNTER_AT_ZERO(0), COUNTER_AT_ZERO(1) },
		.counters = { { CLOCK, 1, 1 }, { CLOCK, 2, 2 } },
		.view_event = SL_ETM4_EVENT_IS_PAIR | 2,
	};

	assert_view(resources, "......#.....#");
	resources.selectors[4] |= SL_TRCRSCTLR_INVERT_PAIR;
	assert_view(resources, "######.#####.");
	resources.selectors[4] |= SL_TRCRSCTLR_INVERT;
	resources.selectors[5] |= SL_TRCRSCTLR_INVERT;
	assert_view(resources, "..###.#.###.#");
}

TEST(the_sequencer_prefers_a_reset_and_then_to_go_forward)
{
	struct sl_resources resources = {
		.selectors = { [2] = COUNTER_AT_ZERO(0), IN_STATE(3), COUNTER_AT_ZERO(1) },
		.counters = { { CLOCK, 3, 1 }, { CLOCK, 7, 5 } },
		.transitions = { 0x0102, 0x0102, 0x0102 }, /* Forward on a tick, and else back. */
		.view_event = 3,
	};

	assert_view(resources, "...#...#...#...#");
	resources.reset_event = 4;
	assert_view(resources, "...#.......#....");
	resources.transitions[2] = 0x0002;
	assert_view(resources, "...####....####.");
}

TEST(the_kernels_strobe_opens_one_window_in_one_more_than_its_period)
{
	const struct sl_resources resources = {
		.selectors = { [2] = 0x20001, 0x20002 },
		.counters = { { 0x10001, .reload = 3 }, { 0x8102, .reload = 2 } },
		.transitions = { 0x81 },
		.view_event = 3,
	};

	assert_view(resources, "##........####........####..");
}

static uint32_t below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(*seed >> 33) % limit;
}

static uint32_t any_event(uint64_t *seed)
{
	return below(seed, 4) ? below(seed, 8) * below(seed, 2) + (below(seed, 4) == 0)
			      : SL_ETM4_EVENT_IS_PAIR | below(seed, 4);
}

static struct sl_resources any_resources(uint64_t *seed)
{
	struct sl_resources made = { .state = below(seed, 4) };

	for (size_t i = 0; i < SL_COUNT(made.selectors); i++) {
		made.selectors[i] = 0x20000 | SL_BIT(below(seed, 8));
		made.selectors[i] |= below(seed, 4) << 20;
	}
	for (size_t i = 0; i < SL_COUNT(made.counters); i++) {
		made.counters[i].control = any_event(seed);
		made.counters[i].control |= any_event(seed) << 8;
		made.counters[i].control |= below(seed, 4) << 16;
		made.counters[i].reload = below(seed, 30);
		made.counters[i].value = below(seed, 30);
	}
	for (size_t i = 0; i < 2 * SL_COUNT(made.transitions); i++)
		made.transitions[i / 2] |= any_event(seed) << 8 * (i % 2);
	made.timestamp_event = any_event(seed);
	sl_resources_start(&made);
	return made;
}

TEST(skipping_the_quiet_cycles_changes_nothing)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct sl_resources fast = any_resources(&seed), slow = fast;

		for (int stretch = 0; stretch < 10; stretch++) {
			const uint32_t cycles = below(&seed, 40);
			bool stamps = false;

			for (uint32_t i = 0; i < cycles; i++) {
				slow.quiet = 0;
				stamps |= sl_resources_pass(&slow, 1);
			}
			assert_int_equal(sl_resources_pass(&fast, cycles), stamps);
			assert_memory_equal(fast.counters, slow.counters, sizeof(fast.counters));
			assert_int_equal(fast.state, slow.state);
			assert_int_equal(fast.selected, slow.selected);
		}
	}
}

/* In a tracer */

/* A debugger takes over a running tracer. @writes are offsets and values, up to an offset of 0. */
static void reprogram(struct lab *lab, const uint32_t writes[][2])
{
	lab_poke(lab, "etm0", SL_TRCPRGCTLR, 0);
	for (; (*writes)[0]; writes++)
		lab_poke(lab, "etm0", (*writes)[0], (*writes)[1]);
	lab_poke(lab, "etm0", SL_TRCPRGCTLR, 1);
}

static struct lab *started_lab(void)
{
	struct lab *lab = lab_trace("etm0>etr0", (struct lab_options){ 0 });

	lab_switch(lab, 0, 0);
	return lab;
}

/* Both decoders find the same true part of what ran. Returns its share, in thousandths. */
static uint64_t judge_part(struct lab *lab)
{
	struct verdict *theirs, *ours;
	uint64_t share;

	lab_finish(lab);
	theirs = judge_by_opencsd(lab);
	ours = judge_by_sightline(lab);
	assert_same_path(&ours->cpus[0].path, &theirs->cpus[0].path);
	assert_true_part(&theirs->cpus[0].path, &lab->cpus[0].ran);
	share = 1000 * theirs->cpus[0].path.count / lab->cpus[0].ran.count;
	verdict_free(theirs);
	verdict_free(ours);
	return share;
}

TEST(a_counter_of_cycles_can_be_read_when_the_tracer_has_stopped)
{
	/* The sequencer's event makes the model go cycle by cycle. */
	for (uint32_t forward = 0; forward <= ALWAYS; forward++) {
		struct lab *lab = started_lab();

		reprogram(lab, (const uint32_t[][2]){ { SL_TRCCNTCTLR, CLOCK },
						      { SL_TRCCNTRLDVR, 999 },
						      { SL_TRCCNTVR, 999 },
						      { SL_TRCSEQEVR, forward },
						      { 0 } });
		lab_run(lab, 0, 2000);
		assert_exact(lab);
		assert_int_equal(lab_peek(lab, "etm0", SL_TRCCNTVR),
				 999 - lab->cpus[0].cycles % 1000);
		assert_int_equal(lab_peek(lab, "etm0", SL_TRCSEQSTR), forward);
		lab_free(lab);
	}
}

TEST(a_counter_can_count_the_visits_to_an_address)
{
	struct lab *lab = started_lab();
	const uint64_t address = lab->program.blocks[1].address;
	uint32_t visits = 0;

	reprogram(lab, (const uint32_t[][2]){ { SL_TRCACVR, (uint32_t)address },
					      { SL_TRCRSCTLR + 8, AT_POINT(0) },
					      { SL_TRCCNTCTLR, 2 },
					      { SL_TRCCNTVR, UINT16_MAX },
					      { 0 } });
	lab_run(lab, 0, BLOCKS);
	assert_exact(lab);
	SL_VEC_EACH(step, &lab->cpus[0].ran)
		visits += step->address == address;
	assert_true(visits > 1);
	assert_int_equal(UINT16_MAX - lab_peek(lab, "etm0", SL_TRCCNTVR), visits);
	lab_free(lab);
}

TEST(a_range_and_its_inverse_share_out_the_trace)
{
	uint64_t shares[2];

	for (uint32_t inverted = 0; inverted < 2; inverted++) {
		struct lab *lab = started_lab();

		reprogram(lab,
			  (const uint32_t[][2]){ { SL_TRCACVR + 8, UINT32_MAX },
						 { SL_TRCRSCTLR + 8, IN_RANGE(0) | inverted << 20 },
						 { SL_TRCVICTLR, SL_TRCVICTLR_STARTED | 2 },
						 { 0 } });
		lab_run(lab, 0, BLOCKS);
		shares[inverted] = judge_part(lab);
		assert_in_range(shares[inverted], 50, 950);
		lab_free(lab);
	}
	assert_in_range(shares[0] + shares[1], 999, 1000);
}

/* Through the driver */

static struct lab_options strobing(uint64_t terms, unsigned int window, unsigned int period)
{
	return (struct lab_options){ .terms = terms, .strobe = { window, period } };
}

TEST(strobing_traces_its_share_with_any_options)
{
	static const uint64_t terms[] = { 0, LAB_TIMESTAMPS | LAB_RETURN_STACK,
					  LAB_CYCLES | LAB_BROADCAST };

	for (size_t i = 0; i < SL_COUNT(terms); i++) {
		struct lab *lab = lab_trace("etm0>etr0", strobing(terms[i], 300, 3));

		lab_slice(lab, 0, 0, BLOCKS);
		assert_in_range(judge_part(lab), 210, 290);
		lab_free(lab);
	}
}

TEST(strobing_goes_on_through_slices_that_are_shorter_than_its_period)
{
	struct lab *lab = lab_trace("etm0>etr0", strobing(0, 500, 9));

	for (int slice = 0; slice < 600; slice++)
		lab_slice(lab, 0, 0, 30);
	assert_in_range(judge_part(lab), 70, 140);
	lab_free(lab);
}

TEST(the_shortest_windows_do_not_overfill_a_small_sink)
{
	struct lab *lab = lab_trace("etm0>etb0", strobing(LAB_TIMESTAMPS, 1, 1));

	lab_slice(lab, 0, 0, BLOCKS / 4);
	assert_in_range(judge_part(lab), 400, 800);
	assert_false(lab_flags(lab) & PERF_AUX_FLAG_TRUNCATED);
	lab_free(lab);
}

TEST(the_configuration_is_known_by_the_hash_of_its_name)
{
	assert_int_equal(sl_cs_sink_hash(SL_STROBE_NAME), SL_STROBE_ID);
}
