/* The drivers' column of arch/devices.h. */
#ifndef SL_DRIVERS_KINDS_H
#define SL_DRIVERS_KINDS_H

/* By row. */
extern const struct sl_cs_driver *const sl_trace_drivers[];
extern const struct sl_pmu_driver *const sl_pmu_drivers[];
extern const struct sl_aux_driver_ops *const sl_aux_drivers[]; /* NULL after the last. */

#endif
