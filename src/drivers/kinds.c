#include "drivers/kinds.h"

#include "arch/devices.h"

#define DECLARE_TRACE(hardware, driver) extern const struct sl_cs_driver driver;
#define DECLARE_PMU(hardware, driver)	extern const struct sl_pmu_driver driver;
#define LIST(hardware, driver)		&(driver),

SL_TRACE_DEVICES(DECLARE_TRACE)
SL_PMUS(DECLARE_PMU)

const struct sl_cs_driver *const sl_trace_drivers[] = { SL_TRACE_DEVICES(LIST) };
const struct sl_pmu_driver *const sl_pmu_drivers[] = { SL_PMUS(LIST) };
