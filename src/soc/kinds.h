/* The hardware's column of arch/devices.h. */
#ifndef SL_SOC_KINDS_H
#define SL_SOC_KINDS_H

#include "arch/topology.h"

/* By row, and NULL after the last. */
extern const struct sl_cs_hardware *const sl_trace_kinds[];
extern const struct sl_pmu_hardware *const sl_pmu_kinds[];
extern const struct sl_aux_hardware *const sl_aux_hardware_kinds[];

/* A device of which nothing is known yet. */
struct sl_device sl_device_unknown(void);
/* As much as its name tells of a real board's device. */
struct sl_device sl_device_named(const char *name);

#endif
