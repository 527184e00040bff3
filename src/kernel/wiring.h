/* How the trace devices behind the seam are connected. */
#ifndef SL_KERNEL_WIRING_H
#define SL_KERNEL_WIRING_H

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

/* Fills an empty topology from a folder like SL_CORESIGHT_DEVICES. A missing one has no devices. */
enum sl_status sl_topology_read_sysfs(const char *folder, struct sl_topology *topology,
				      struct sl_error *err);

#endif
