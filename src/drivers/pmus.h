/*
 * This room has the board's drivers, which join the perf core to the hardware as Linux's do. When
 * the board comes up, each driver in arch/devices.h is probed with the devices that the device tree
 * gives it, and registers a PMU with the perf core. From then on the core calls it to start, stop
 * and read events, and it reaches its devices only through the bus.
 *
 * This header is for PMUs that count, and aux_driver.h for those that write to an AUX ring.
 */
#ifndef SL_DRIVERS_PMUS_H
#define SL_DRIVERS_PMUS_H

#include "arch/bus.h"
#include "arch/platform.h"
#include "perfcore/pmu.h"

/* All of a board's PMUs of one kind: the first member of their driver's state. */
struct sl_pmu_set {
	const struct sl_pmu_driver *driver;
	const struct sl_platform *platform;
	const sl_pmu_places *places; /* Never empty. */
	struct sl_bus *bus;
	struct sl_perf *perf;
	struct sl_pmu_set *next;
};

/* arch/devices.h lists them. */
struct sl_pmu_driver {
	size_t size; /* Of its state, which is zero after the first member. */
	/* Registers one or more PMUs with the perf core. */
	enum sl_status (*probe)(struct sl_pmu_set *set, struct sl_error *err);
	/* Also after a probe that failed. May be NULL. */
	void (*remove)(struct sl_pmu_set *set);
};

/* Borrows all three. Even after a failure *@sets must be freed, and only after @perf. */
enum sl_status sl_pmu_sets_probe(const struct sl_platform *platform, struct sl_bus *bus,
				 struct sl_perf *perf, struct sl_pmu_set **sets,
				 struct sl_error *err);
/* Accepts NULL. */
void sl_pmu_sets_free(struct sl_pmu_set *sets);

#endif
