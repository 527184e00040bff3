/* A core's PMUv3: six 32-bit event counters and a 64-bit cycle counter, behind system registers. */
#include "arch/pmuv3.h"

#include <stdio.h>

#include "hw/brbe.h"
#include "hw/pmu.h"

#define CYCLES	     SL_PMUV3_CYCLE_COUNTER
#define COUNTER_BITS (SL_BITS(SL_PMUV3_COUNTERS - 1, 0) | SL_BIT(CYCLES))
#define LEVELS	     3 /* The last stands for those above it too. */
#define FILTER_BITS  (SL_PMEVTYPER_SKIP_EL0 | SL_PMEVTYPER_SKIP_EL1 | SL_PMEVTYPER_WITH_EL2)

/* The words of state. */
enum {
	CONTROL = 1,
	ENABLED,
	INTERRUPTING,
	OVERFLOWED,
	SELECTED,
	TOTAL_TYPE,
	TYPES,
	VALUES = TYPES + CYCLES + 1,
	WORDS = VALUES + CYCLES + 1
};

struct pmuv3 {
	struct sl_pmu_model base;
	uint64_t state[WORDS];
	enum sl_signal signals[CYCLES + 1]; /* What each counter is set to. */
	uint64_t totalled;		    /* A set of signals. */
	uint64_t totals[LEVELS][SL_SIGNALS];
	struct sl_brbe brbe; /* All zeroes if the core has none. */
};

static struct pmuv3 *pmu_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct pmuv3, base.model);
}

static void update_irq(struct sl_model *model)
{
	const uint64_t *state = model->state;

	sl_model_set_irq(model, state[CONTROL] & SL_PMCR_ENABLE &&
					state[OVERFLOWED] & state[INTERRUPTING]);
}

static uint64_t running(const struct pmuv3 *pmu)
{
	return pmu->state[CONTROL] & SL_PMCR_ENABLE ? pmu->state[ENABLED] : 0;
}

static bool is_set_to(const struct pmuv3 *pmu, unsigned int n, unsigned int event)
{
	return n < SL_PMUV3_COUNTERS && SL_GET(SL_PMEVTYPER_EVENT, pmu->state[TYPES + n]) == event;
}

static bool passes(uint64_t type, unsigned int level)
{
	if (level >= 2)
		return type & SL_PMEVTYPER_WITH_EL2;
	return !(type & (level == 0 ? SL_PMEVTYPER_SKIP_EL0 : SL_PMEVTYPER_SKIP_EL1));
}

static bool counts_at(const struct pmuv3 *pmu, unsigned int n, unsigned int level)
{
	return passes(pmu->state[TYPES + n], level);
}

static bool carries_on(const struct pmuv3 *pmu, unsigned int n)
{
	return n % 2 == 0 && is_set_to(pmu, n + 1, SL_PMUV3_CHAIN) && running(pmu) & SL_BIT(n + 1);
}

/* The bits of counter @n whose wrapping is an overflow. */
static uint64_t range_of(const struct pmuv3 *pmu, unsigned int n)
{
	return n == CYCLES && pmu->state[CONTROL] & SL_PMCR_LONG_CYCLES ? UINT64_MAX : UINT32_MAX;
}

static void add(struct pmuv3 *pmu, unsigned int n, uint64_t amount)
{
	uint64_t *value = &pmu->state[VALUES + n], sum = *value + amount;
	bool overflows = amount > (~*value & range_of(pmu, n));

	*value = n == CYCLES ? sum : (uint32_t)sum;
	if (!overflows)
		return;
	pmu->state[OVERFLOWED] |= SL_BIT(n);
	update_irq(&pmu->base.model);
	if (n != CYCLES)
		sl_brbe_freeze(&pmu->brbe);
	if (carries_on(pmu, n))
		add(pmu, n + 1, sum >> 32);
}

/* How many more events counter @n can take without an interrupt. */
static uint64_t room_in(const struct pmuv3 *pmu, unsigned int n)
{
	uint64_t room = ~pmu->state[VALUES + n] & range_of(pmu, n);

	if (pmu->state[INTERRUPTING] & SL_BIT(n))
		return room;
	return carries_on(pmu, n) ? room_in(pmu, n + 1) << 32 | room : UINT64_MAX;
}

static void limit(const struct sl_pmu_model *base, struct sl_pmu_source from,
		  struct sl_signal_tally *tally)
{
	const struct pmuv3 *pmu = pmu_of(&base->model);

	SL_BITS_EACH(n, running(pmu)) {
		uint64_t room = room_in(pmu, n);

		if (counts_at(pmu, n, from.level) && room < UINT64_MAX)
			sl_signal_tally_limit(tally, pmu->signals[n], room + 1);
	}
}

static void count(struct sl_pmu_model *base, struct sl_pmu_source from, const uint64_t *counts)
{
	struct pmuv3 *pmu = pmu_of(&base->model);

	SL_BITS_EACH(n, running(pmu))
		if (counts_at(pmu, n, from.level))
			add(pmu, n, counts[pmu->signals[n]]);
	SL_BITS_EACH(signal, pmu->totalled)
		pmu->totals[SL_MIN(from.level, LEVELS - 1U)][signal] += counts[signal];
}

static void follow(struct sl_pmu_model *base, struct sl_pmu_source from,
		   const struct sl_run_timeline *timeline)
{
	sl_brbe_follow(&pmu_of(&base->model)->brbe, from.level, timeline);
}

static void irq_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	update_irq(model);
}

static void control_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	if (value & SL_PMCR_RESET_EVENTS)
		for (n = 0; n < SL_PMUV3_COUNTERS; n++)
			model->state[VALUES + n] = 0;
	if (value & SL_PMCR_RESET_CYCLES)
		model->state[VALUES + CYCLES] = 0;
	update_irq(model);
}

static enum sl_signal signal_of(uint64_t type)
{
	const struct sl_pmu_event *event =
		sl_pmu_event_find(sl_pmuv3_events, SL_GET(SL_PMEVTYPER_EVENT, type));

	return event ? event->signal : SL_SIGNAL_NONE;
}

static void prepare_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n;
	*pmu_of(model)->base.prepared |= SL_BIT64(signal_of(value));
}

static void type_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	pmu_of(model)->signals[n] = signal_of(value);
	prepare_written(model, n, value);
}

static void total_selected(struct sl_model *model, unsigned int n, uint64_t value)
{
	pmu_of(model)->totalled |= SL_BIT64(signal_of(value));
	prepare_written(model, n, value);
}

static uint64_t total(const struct sl_model *model, unsigned int n)
{
	const uint64_t type = model->state[TOTAL_TYPE];
	uint64_t sum = 0;

	(void)n;
	for (unsigned int level = 0; level < LEVELS; level++)
		if (passes(type, level))
			sum += pmu_of(model)->totals[level][signal_of(type)];
	return sum;
}

/* The cycle counter is the one that needs no type. */
static void enable_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	if (value & SL_BIT(CYCLES))
		prepare_written(model, n, SL_PMUV3_CPU_CYCLES);
}

/* Only a driver can reach the register, so the write comes from level 1. */
static void increment_written(struct sl_model *model, unsigned int unused, uint64_t value)
{
	struct pmuv3 *pmu = pmu_of(model);

	(void)unused;
	SL_BITS_EACH(n, value & running(pmu))
		if (is_set_to(pmu, n, SL_PMUV3_SW_INCR) && counts_at(pmu, n, 1))
			add(pmu, n, 1);
}

/* PMCEID0 and PMCEID1 have a bit for each of the first 64 events. */
static uint64_t implemented_events(const struct sl_model *model, unsigned int n)
{
	const struct sl_core *core = pmu_of(model)->base.core;
	uint64_t events = SL_BIT64(SL_PMUV3_CHAIN);

	for (const struct sl_pmu_event *event = sl_pmuv3_events; event->name; event++)
		if (event->number < 64 && sl_core_has_event(core, event->name))
			events |= SL_BIT64(event->number);
	return (uint32_t)(events >> 32 * n);
}

/* PMXEVTYPER and PMXEVCNTR, in that order, stand for the selected counter's registers. */
static uint32_t selected_register(const struct sl_model *model, unsigned int n)
{
	uint32_t counter = (uint32_t)model->state[SELECTED];

	return n == 0 ? SL_PMEVTYPER(counter) : SL_PMEVCNTR(counter);
}

static uint64_t selected_value(const struct sl_model *model, unsigned int n)
{
	return sl_model_peek(model, selected_register(model, n), 8);
}

static void selected_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	sl_model_write(model, selected_register(model, n), 8, value);
}

/* clang-format off */
static const struct sl_reg registers[] = {
	{ "PMEVCNTR", SL_PMEVCNTR(0), .count = SL_PMUV3_COUNTERS, .stride = 1, .state = VALUES,
	  .rw = UINT32_MAX },
	{ "PMCCNTR", SL_PMCCNTR, .state = VALUES + CYCLES, .rw = UINT64_MAX },
	{ "PMEVTYPER", SL_PMEVTYPER(0), .count = SL_PMUV3_COUNTERS, .stride = 1, .state = TYPES,
	  .rw = SL_PMEVTYPER_EVENT | FILTER_BITS, .written = type_written },
	{ "PMCCFILTR", SL_PMEVTYPER(CYCLES), .state = TYPES + CYCLES, .rw = FILTER_BITS },
	{ "PMOVSSET", SL_PMOVSSET, .state = OVERFLOWED, .w1s = COUNTER_BITS, .written = irq_written },
	{ "PMOVSCLR", SL_PMOVSCLR, .state = OVERFLOWED, .w1c = COUNTER_BITS, .written = irq_written },
	{ "PMCNTENSET", SL_PMCNTENSET, .state = ENABLED, .w1s = COUNTER_BITS,
	  .written = enable_written },
	{ "PMCNTENCLR", SL_PMCNTENCLR, .state = ENABLED, .w1c = COUNTER_BITS },
	{ "PMINTENSET", SL_PMINTENSET, .state = INTERRUPTING, .w1s = COUNTER_BITS,
	  .written = irq_written },
	{ "PMINTENCLR", SL_PMINTENCLR, .state = INTERRUPTING, .w1c = COUNTER_BITS,
	  .written = irq_written },
	{ "PMCR", SL_PMCR, .state = CONTROL, .reset = SL_FIELD(SL_PMCR_COUNTERS, SL_PMUV3_COUNTERS),
	  .rw = SL_PMCR_ENABLE | SL_PMCR_LONG_CYCLES, .written = control_written },
	{ "PMSWINC", SL_PMSWINC, .written = increment_written },
	{ "PMSELR", SL_PMSELR, .state = SELECTED, .rw = SL_PMSELR_COUNTER },
	{ "PMXEV", SL_PMXEVTYPER, .count = 2, .stride = 1, .value = selected_value,
	  .written = selected_written },
	{ "PMCEID", SL_PMCEID0, .count = 2, .stride = 1, .value = implemented_events },
	{ "PMPREPARE", SL_PMPREPARE, .written = prepare_written },
	{ "PMTOTALSEL", SL_PMTOTALSEL, .state = TOTAL_TYPE, .rw = SL_PMEVTYPER_EVENT | FILTER_BITS,
	  .written = total_selected },
	{ "PMTOTAL", SL_PMTOTAL, .value = total },
	{ 0 },
};
/* clang-format on */

static const struct sl_model_type pmuv3_type = { .regs = registers };

static bool is_on(const struct sl_pmu_model *pmu)
{
	return pmu->model.state[ENABLED];
}

static void init(struct sl_pmu_model *base)
{
	struct pmuv3 *pmu = pmu_of(&base->model);

	sl_model_init(&base->model, &pmuv3_type, pmu->state);
	pmu->signals[CYCLES] = SL_SIGNAL_CYCLE;
	if (base->place->branch_records) {
		sl_brbe_init(&pmu->brbe, base->place->branch_records);
		base->extension = &pmu->brbe.model;
	}
}

/* As in Linux, "arm,cortex-a53-pmu" gives armv8_cortex_a53. */
static bool name_after_core(const struct sl_tree *tree, struct sl_pmu_place *place)
{
	const char *compatible = sl_tree_text(tree, place->node, "compatible", "");
	const char *ending = strrchr(compatible, '-');

	if (!ending || strcmp(ending, "-pmu") != 0 ||
	    (strncmp(compatible, "arm,cortex-", 11) != 0 &&
	     strncmp(compatible, "arm,neoverse-", 13) != 0))
		return false;
	snprintf(place->name, sizeof(place->name), "armv8_%.*s", (int)(ending - compatible - 4),
		 compatible + 4);
	for (char *letter = place->name; *letter; letter++)
		if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789", *letter))
			*letter = '_';
	return true;
}

const struct sl_pmu_hardware sl_pmuv3_hardware = {
	.title = "core PMU",
	.compatible = "arm,armv8-pmuv3",
	.name = "armv8_pmuv3",
	.name_node = name_after_core,
	.events = sl_pmuv3_events,
	.usual_irq = 23, /* What Arm recommends. */
	.size = sizeof(struct pmuv3),
	.init = init,
	.count = count,
	.follow = follow,
	.limit = limit,
	.is_on = is_on,
};
