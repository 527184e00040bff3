#include "arch/l2_pmu.h"

#include <inttypes.h>
#include <stdio.h>

/* The names and numbers are Linux's. No manual is public, so what each counts is our reading. */
#define EVENT(name, number, signal, text)                     \
	{                                                     \
		name, number, SL_SIGNAL_##signal, false, text \
	}

const struct sl_pmu_event sl_l2_events[] = {
	EVENT("cycles", SL_L2_CYCLES, NONE, "Cycles of the cluster's clock, busy or idle"),
	EVENT("dcache-ops", 0x400, L2_DATA_REQUEST, "Requests from level 1 data caches"),
	EVENT("icache-ops", 0x401, L1I_REFILL, "Requests from level 1 instruction caches"),
	EVENT("tlbi", 0x402, NONE, "TLB invalidations, which only a kernel makes"),
	EVENT("barriers", 0x403, BARRIER, "DMB and DSB instructions"),
	EVENT("total-reads", 0x405, L2_READ, "Lines read by level 1 caches"),
	EVENT("total-writes", 0x406, L1D_WRITE_BACK, "Lines written back by level 1 caches"),
	EVENT("total-requests", 0x407, L2_REQUEST, "Lines read or written back"),
	EVENT("ldrex", 0x420, LOAD_EXCLUSIVE, "Load-exclusive instructions"),
	EVENT("strex", 0x421, STORE_EXCLUSIVE, "Store-exclusive instructions"),
	EVENT("clrex", 0x422, CLEAR_EXCLUSIVE, "CLREX instructions"),
	{ 0 },
};

struct sl_l2_label sl_l2_event_label(uint64_t config)
{
	const struct sl_pmu_event *event = sl_pmu_event_find(sl_l2_events, config);
	struct sl_l2_label label;

	if (event)
		snprintf(label.text, sizeof(label.text), SL_L2_PMU_NAME "/%s/", event->name);
	else
		snprintf(label.text, sizeof(label.text), SL_L2_PMU_NAME "/config=%#" PRIx64 "/",
			 config);
	return label;
}

struct sl_l2_label sl_l2_resource_label(uint64_t config)
{
	struct sl_l2_label label = { "the cycle counter" };

	if (config != SL_L2_CYCLES)
		snprintf(label.text, sizeof(label.text), "column %" PRIu64,
			 SL_GET(SL_L2_CONFIG_GROUP, config));
	return label;
}
