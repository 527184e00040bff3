#include "soc/kinds.h"

#include <stdio.h>

#include "arch/devices.h"
#include "hw/coresight/component.h"
#include "hw/pmu.h"

#define DECLARE_TRACE(hardware, driver) extern const struct sl_cs_hardware hardware;
#define DECLARE_PMU(hardware, driver)	extern const struct sl_pmu_hardware hardware;
#define DECLARE_AUX(hardware, driver)	extern const struct sl_aux_hardware hardware;
#define LIST(hardware, driver)		&(hardware),

SL_TRACE_DEVICES(DECLARE_TRACE)
SL_PMUS(DECLARE_PMU)
SL_AUX_KINDS(DECLARE_AUX)

const struct sl_cs_hardware *const sl_trace_kinds[] = { SL_TRACE_DEVICES(LIST) NULL };
const struct sl_pmu_hardware *const sl_pmu_kinds[] = { SL_PMUS(LIST) NULL };
const struct sl_aux_hardware *const sl_aux_hardware_kinds[] = { SL_AUX_KINDS(LIST) NULL };

struct sl_device sl_device_unknown(void)
{
	struct sl_device device = { .kind = &sl_unknown_hardware.kind, .cpu = -1 };

	while (sl_trace_kinds[device.row] != &sl_unknown_hardware)
		device.row++;
	return device;
}

/* Linux names a device by its kind and a number, which is its CPU's if it belongs to one. */
struct sl_device sl_device_named(const char *name)
{
	struct sl_device device = sl_device_unknown();
	size_t letters = strcspn(name, "0123456789");
	unsigned long number = strtoul(name + letters, NULL, 10);

	snprintf(device.name, sizeof(device.name), "%s", name);
	for (size_t row = 0; sl_trace_kinds[row]; row++) {
		const struct sl_device_kind *kind = &sl_trace_kinds[row]->kind;

		if (strlen(kind->prefix) == letters && !strncmp(kind->prefix, name, letters)) {
			device.kind = kind;
			device.row = row;
			break;
		}
	}
	if ((sl_is_tracer(&device) || device.kind->sink == SL_SINK_PER_CPU) && number < SL_MAX_CPUS)
		device.cpu = (int)number;
	return device;
}
