/* The CoreSight nodes of a device tree, read by the kernel's bindings. */
#ifndef SL_SOC_TRACE_TREE_H
#define SL_SOC_TRACE_TREE_H

#include "arch/tree.h"

/* Fills in platform->trace. The CPUs must have been read. */
enum sl_status sl_read_trace_devices(struct sl_platform *platform, struct sl_error *err);

#endif
