/*
 * Uprobes that children can inherit. Linux reads a uprobe event's path anew at each fork, from the
 * memory of the process that forks, and so makes the fork fail. A probe that is defined in tracefs
 * is an ordinary tracepoint.
 */
#ifndef SL_KERNEL_UPROBE_EVENTS_H
#define SL_KERNEL_UPROBE_EVENTS_H

#include "kernel/kernel.h"

struct sl_uprobe_event {
	char *path;
	uint64_t offset;
	bool on_return;
	uint64_t id;
};

typedef SL_VEC(struct sl_uprobe_event) sl_uprobe_events;

/* If @attr is an inherited uprobe, changes it into such a tracepoint. */
enum sl_status sl_uprobe_events_adapt(sl_uprobe_events *events, struct sl_kernel *kernel,
				      struct sl_perf_attr *attr, struct sl_error *err);
/* Takes the definitions out of tracefs, once their events have been closed. */
void sl_uprobe_events_free(sl_uprobe_events *events);

#endif
