/* The driver of the clusters' L2 PMUs: one uncore PMU for all of them, with an owner CPU in each.
 */
#ifndef SL_DRIVERS_L2_PMU_H
#define SL_DRIVERS_L2_PMU_H

#include "arch/bus.h"
#include "arch/platform.h"
#include "perfcore/pmu.h"

struct sl_l2_driver;

/*
 * Borrows all three, and registers nothing if the platform has no L2 PMU. Even after a failure,
 * *@driver must be freed, and only after @perf.
 */
enum sl_status sl_l2_driver_probe(const struct sl_platform *platform, struct sl_bus *bus,
				  struct sl_perf *perf, struct sl_l2_driver **driver,
				  struct sl_error *err);
/* Accepts NULL. */
void sl_l2_driver_free(struct sl_l2_driver *driver);

#endif
