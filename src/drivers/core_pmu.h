/* The driver of the cores' PMUv3: one perf PMU for each kind of core. */
#ifndef SL_DRIVERS_CORE_PMU_H
#define SL_DRIVERS_CORE_PMU_H

#include "arch/bus.h"
#include "arch/platform.h"
#include "perfcore/pmu.h"

struct sl_core_pmus;

/* Borrows all three. Even after a failure, *@pmus must be freed, and only after @perf. */
enum sl_status sl_core_pmus_probe(const struct sl_platform *platform, struct sl_bus *bus,
				  struct sl_perf *perf, struct sl_core_pmus **pmus,
				  struct sl_error *err);
/* Accepts NULL. */
void sl_core_pmus_free(struct sl_core_pmus *pmus);

#endif
