#include "arch/vm.h"

#include "arch/l2_pmu.h"
#include "arch/spe_unit.h"

const struct sl_pmu_place *sl_vm_l2_pmu(const struct sl_platform *platform, int cpu)
{
	SL_VEC_EACH(places, &platform->counting.pmus)
		if (places->count && places->items[0].events == sl_l2_events)
			return sl_pmu_place_of(places, cpu);
	return NULL;
}

bool sl_vm_has_l2_pmu(const struct sl_platform *platform)
{
	for (int cpu = 0; cpu < (int)platform->cpus.count; cpu++)
		if (sl_vm_l2_pmu(platform, cpu))
			return true;
	return false;
}

bool sl_vm_needs_internals(const struct sl_platform *platform)
{
	SL_VEC_EACH(device, &platform->trace.devices)
		if (device->cpu >= 0 && !device->mapped)
			return true;
	return sl_spe_interrupt(platform) || sl_vm_has_l2_pmu(platform);
}
