/* A cluster's L2 PMU: eight 32-bit event counters and a 64-bit cycle counter. */
#include "arch/l2_pmu.h"

#include "base/parse.h"
#include "hw/pmu.h"

#define COUNTER_BITS (SL_BITS(SL_L2_COUNTERS - 1, 0) | SL_BIT(SL_L2_CYCLE_COUNTER))
#define FILTER_BITS  (SL_L2_FILTER_ORIGINS | SL_L2_FILTER_NO_ORIGIN | SL_L2_FILTER_SUB_UNITS)

/* The words of state. */
enum {
	SELECTED = 1,
	CONTROL,
	ENABLED,
	INTERRUPTING,
	OVERFLOWED,
	CYCLES,
	CODES,
	VALUES,
	FILTERS = VALUES + SL_L2_COUNTERS,
	COLUMNS = FILTERS + SL_L2_COUNTERS,
	WORDS = COLUMNS + SL_L2_COUNTERS
};

struct l2_pmu {
	struct sl_pmu_model port; /* The select and data registers, and the interrupt. */
	struct sl_model indexed;  /* What they reach. */
	uint64_t state[WORDS];
	enum sl_signal signals[SL_L2_COLUMNS]; /* What L2PMRESR selects. */
	uint64_t now;			       /* How far its clock has been counted. */
};

static struct l2_pmu *pmu_of(struct sl_model *indexed)
{
	return SL_CONTAINER_OF(indexed, struct l2_pmu, indexed);
}

static void update_irq(struct l2_pmu *pmu)
{
	sl_model_set_irq(&pmu->port.model, pmu->state[OVERFLOWED] & pmu->state[INTERRUPTING]);
}

static bool is_running(const struct l2_pmu *pmu, unsigned int n)
{
	return pmu->state[CONTROL] & SL_L2PMCR_ENABLE && pmu->state[ENABLED] & SL_BIT(n);
}

static void add(struct l2_pmu *pmu, unsigned int n, uint64_t amount)
{
	uint64_t *value = &pmu->state[n == SL_L2_CYCLE_COUNTER ? CYCLES : VALUES + n];
	uint64_t range = n == SL_L2_CYCLE_COUNTER ? UINT64_MAX : UINT32_MAX;

	if (amount > range - *value) {
		pmu->state[OVERFLOWED] |= SL_BIT(n);
		update_irq(pmu);
	}
	*value = (*value + amount) & range;
}

static uint64_t cycles_at(const struct l2_pmu *pmu, uint64_t time)
{
	return (uint64_t)((__uint128_t)time * pmu->port.hertz / SL_SECOND);
}

static void advance(struct sl_pmu_model *port, uint64_t now)
{
	struct l2_pmu *pmu = SL_CONTAINER_OF(port, struct l2_pmu, port);

	if (now <= pmu->now)
		return;
	if (is_running(pmu, SL_L2_CYCLE_COUNTER))
		add(pmu, SL_L2_CYCLE_COUNTER, cycles_at(pmu, now) - cycles_at(pmu, pmu->now));
	pmu->now = now;
}

static void count(struct sl_pmu_model *port, struct sl_pmu_source from, const uint64_t *counts)
{
	struct l2_pmu *pmu = SL_CONTAINER_OF(port, struct l2_pmu, port);

	for (unsigned int n = 0; n < SL_L2_COUNTERS; n++) {
		uint64_t filter = pmu->state[FILTERS + n];

		/* The model is one sub-unit, and all of its traffic has an origin. */
		if (is_running(pmu, n) && filter & SL_L2_FILTER_SUB_UNITS &&
		    filter & SL_BIT(from.rank % SL_L2_ORIGINS))
			add(pmu, n,
			    counts[pmu->signals[pmu->state[COLUMNS + n]]] * port->place->scale);
	}
}

static void irq_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	update_irq(pmu_of(model));
}

static void control_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	if (value & SL_L2PMCR_RESET_EVENTS)
		for (n = 0; n < SL_L2_COUNTERS; n++)
			model->state[VALUES + n] = 0;
	if (value & SL_L2PMCR_RESET_CYCLES)
		model->state[CYCLES] = 0;
}

static enum sl_signal signal_of(uint64_t number)
{
	const struct sl_pmu_event *event = sl_pmu_event_find(sl_l2_events, number);

	return event ? event->signal : SL_SIGNAL_NONE;
}

static void codes_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct l2_pmu *pmu = pmu_of(model);
	uint64_t codes = value & ~SL_L2PMRESR_ENABLE;

	for (n = 0; n < SL_L2_COLUMNS; n++) {
		uint64_t code = SL_GET(SL_L2PMRESR_CODE(n), codes);

		pmu->signals[n] = value & SL_L2PMRESR_ENABLE
					  ? signal_of(SL_FIELD(SL_L2_CONFIG_CODE, code) | n)
					  : SL_SIGNAL_NONE;
		*pmu->port.prepared |= SL_BIT64(pmu->signals[n]);
	}
}

static void prepare_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n;
	*pmu_of(model)->port.prepared |= SL_BIT64(signal_of(value));
}

static uint64_t data_value(const struct sl_model *port, unsigned int n)
{
	const struct l2_pmu *pmu = SL_CONTAINER_OF(port, const struct l2_pmu, port.model);

	(void)n;
	return sl_model_peek(&pmu->indexed, (uint32_t)pmu->state[SELECTED], 8);
}

static void data_written(struct sl_model *port, unsigned int n, uint64_t value)
{
	struct l2_pmu *pmu = SL_CONTAINER_OF(port, struct l2_pmu, port.model);

	(void)n;
	sl_model_write(&pmu->indexed, (uint32_t)pmu->state[SELECTED], 8, value);
}

#define PER_COUNTER .count = SL_L2_COUNTERS, .stride = SL_L2_COUNTER_STRIDE

/* clang-format off */
static const struct sl_reg port_registers[] = {
	{ "L2CPUSRSELR", SL_L2CPUSRSELR, .state = SELECTED, .rw = UINT32_MAX },
	{ "L2CPUSRDR", SL_L2CPUSRDR, .value = data_value, .written = data_written },
	{ 0 },
};

static const struct sl_reg indexed_registers[] = {
	{ "L2PMCR", SL_L2PMCR, .state = CONTROL, .rw = SL_L2PMCR_ENABLE,
	  .reset = SL_FIELD(SL_L2PMCR_COUNTERS, SL_L2_COUNTERS), .written = control_written },
	{ "L2PMCNTENCLR", SL_L2PMCNTENCLR, .state = ENABLED, .w1c = COUNTER_BITS },
	{ "L2PMCNTENSET", SL_L2PMCNTENSET, .state = ENABLED, .w1s = COUNTER_BITS },
	{ "L2PMINTENCLR", SL_L2PMINTENCLR, .state = INTERRUPTING, .w1c = COUNTER_BITS,
	  .written = irq_written },
	{ "L2PMINTENSET", SL_L2PMINTENSET, .state = INTERRUPTING, .w1s = COUNTER_BITS,
	  .written = irq_written },
	{ "L2PMOVSCLR", SL_L2PMOVSCLR, .state = OVERFLOWED, .w1c = COUNTER_BITS,
	  .written = irq_written },
	{ "L2PMOVSSET", SL_L2PMOVSSET, .state = OVERFLOWED, .w1s = COUNTER_BITS,
	  .written = irq_written },
	{ "L2PMCCNTCR", .index = SL_L2PMCCNTCR },
	{ "L2PMCCNTR", SL_L2PMCCNTR, .state = CYCLES, .rw = UINT64_MAX },
	{ "L2PMRESR", SL_L2PMRESR, .state = CODES, .rw = UINT64_MAX, .written = codes_written },
	{ "L2PMPREPARE", SL_L2PMPREPARE, .written = prepare_written },
	{ "L2PMXEVCNTCR", SL_L2PMXEVCNTCR, PER_COUNTER },
	{ "L2PMXEVCNTR", SL_L2PMXEVCNTR, PER_COUNTER, .state = VALUES, .rw = UINT32_MAX },
	{ "L2PMXEVFILTER", SL_L2PMXEVFILTER, PER_COUNTER, .state = FILTERS, .rw = FILTER_BITS },
	{ "L2PMXEVTYPER", SL_L2PMXEVTYPER, PER_COUNTER, .state = COLUMNS,
	  .rw = SL_L2PMXEVTYPER_COLUMN },
	{ 0 },
};
/* clang-format on */

static const struct sl_model_type port_type = { .regs = port_registers };
static const struct sl_model_type indexed_type = { .regs = indexed_registers };

static bool is_on(const struct sl_pmu_model *pmu)
{
	return pmu->model.state[ENABLED];
}

static void init(struct sl_pmu_model *port)
{
	struct l2_pmu *pmu = SL_CONTAINER_OF(port, struct l2_pmu, port);

	sl_model_init(&port->model, &port_type, pmu->state);
	sl_model_init(&pmu->indexed, &indexed_type, pmu->state);
}

const struct sl_pmu_hardware sl_l2_pmu_hardware = {
	.title = "L2 PMU",
	.compatible = "qcom,l2-cache-pmu",
	.name = SL_L2_PMU_NAME,
	.events = sl_l2_events,
	.shared = true,
	.size = sizeof(struct l2_pmu),
	.init = init,
	.count = count,
	.advance = advance,
	.is_on = is_on,
};
