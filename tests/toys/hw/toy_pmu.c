/* The least that a PMU's hardware can be: a 64-bit counter for each event, started by a write. */
#include "hw/pmu.h"

static const struct sl_pmu_event events[] = {
	{ "loads", 0, SL_SIGNAL_LOAD, .exact = true, "Loads by any of its CPUs" },
	{ "misses", 1, SL_SIGNAL_L1D_REFILL, .exact = false, "Their level 1 data cache misses" },
	{ 0 },
};

#define COUNTERS 2U

enum {
	VALUES = 1,
	WORDS = VALUES + COUNTERS
};

struct toy {
	struct sl_pmu_model pmu;
	uint64_t state[WORDS];
};

static void start(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)value;
	*SL_CONTAINER_OF(model, struct sl_pmu_model, model)->prepared |= SL_BIT64(events[n].signal);
}

static const struct sl_reg regs[] = {
	{ "COUNT", 0, COUNTERS, sizeof(uint64_t), VALUES, .wide = true, .written = start },
	{ 0 },
};

static const struct sl_model_type type = { .regs = regs };

static void init(struct sl_pmu_model *pmu)
{
	sl_model_init(&pmu->model, &type, SL_CONTAINER_OF(pmu, struct toy, pmu)->state);
}

static void count(struct sl_pmu_model *pmu, struct sl_pmu_source from, const uint64_t *counts)
{
	(void)from;
	for (unsigned int n = 0; n < COUNTERS; n++)
		pmu->model.state[VALUES + n] += counts[events[n].signal];
}

const struct sl_pmu_hardware sl_toy_pmu_hardware = {
	.title = "toy PMU",
	.compatible = "acme,toy-pmu",
	.name = "toy",
	.events = events,
	.shared = true,
	.mapped = true,
	.size = sizeof(struct toy),
	.init = init,
	.count = count,
};
