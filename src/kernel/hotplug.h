/* Hearing of the host's CPUs going offline and coming back. */
#ifndef SL_KERNEL_HOTPLUG_H
#define SL_KERNEL_HOTPLUG_H

#include "kernel/kernel.h"

struct sl_hotplug {
	int uevents; /* To poll; -1 where the kernel's announcements cannot be had. */
	struct sl_cpuset online;
	uint64_t next_look;
};

void sl_hotplug_open(struct sl_hotplug *hotplug, struct sl_kernel *kernel);
void sl_hotplug_close(struct sl_hotplug *hotplug);
/* Gives one change at a time, without blocking. */
bool sl_hotplug_next(struct sl_hotplug *hotplug, struct sl_kernel *kernel, struct sl_news *news);

#endif
