#include "drivers/kinds.h"

#include <stddef.h>

#include "arch/devices.h"

#define DECLARE_TRACE(hardware, driver) extern const struct sl_cs_driver driver;
#define DECLARE_PMU(hardware, driver)	extern const struct sl_pmu_driver driver;
#define DECLARE_AUX(hardware, driver)	extern const struct sl_aux_driver_ops driver;
#define LIST(hardware, driver)		&(driver),

SL_TRACE_DEVICES(DECLARE_TRACE)
SL_PMUS(DECLARE_PMU)
SL_AUX_KINDS(DECLARE_AUX)

const struct sl_cs_driver *const sl_trace_drivers[] = { SL_TRACE_DEVICES(LIST) };
const struct sl_pmu_driver *const sl_pmu_drivers[] = { SL_PMUS(LIST) };
const struct sl_aux_driver_ops *const sl_aux_drivers[] = { SL_AUX_KINDS(LIST) NULL };
