/* The devices behind the seam: how trace is wired, and what modelled PMUs count. */
#ifndef SL_KERNEL_WIRING_H
#define SL_KERNEL_WIRING_H

#include "arch/core.h"
#include "arch/signals.h"
#include "arch/topology.h"
#include "kernel/kernel.h"

#define SL_CORESIGHT_DEVICES "/sys/bus/coresight/devices"

/* It may borrow from its kernel, and from itself: do not move it. */
struct sl_wiring {
	const char *model; /* Empty if it is not known. */
	struct sl_cpuset cpus;
	const struct sl_topology *topology;
	struct sl_topology storage;
};

/* Free it even after a failure. */
enum sl_status sl_kernel_wiring(struct sl_kernel *kernel, struct sl_wiring *wiring,
				struct sl_error *err);
void sl_wiring_free(struct sl_wiring *wiring);

/* The events of a virtual board's counting PMU, by its name. NULL for any other. */
const struct sl_pmu_event *sl_kernel_modelled_events(struct sl_kernel *kernel, const char *pmu);
/* The kind of core that a virtual board's @cpu is. NULL on the host. */
const struct sl_core *sl_kernel_modelled_core(struct sl_kernel *kernel, int cpu);

/* Fills an empty topology from a folder like SL_CORESIGHT_DEVICES. A missing one has no devices. */
enum sl_status sl_topology_read_sysfs(const char *folder, struct sl_topology *topology,
				      struct sl_error *err);

#endif
