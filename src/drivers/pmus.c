#include "drivers/pmus.h"

#include <stdio.h>

#include "drivers/kinds.h"

static enum sl_status publish_cpus(struct sl_perf *perf, const struct sl_platform *platform,
				   struct sl_error *err)
{
	for (size_t cpu = 0; cpu < platform->cpus.count; cpu++) {
		char path[96];

		snprintf(path, sizeof(path), SL_PERF_CPUS "/cpu%zu/topology/cluster_id", cpu);
		SL_TRY(sl_perf_publish(perf, path, err, "%d", platform->cpus.items[cpu].cluster));
		snprintf(path, sizeof(path), SL_PERF_CPUS "/cpu%zu/" SL_PERF_MIDR, cpu);
		SL_TRY(sl_perf_publish(perf, path, err, "0x%016x",
				       platform->cpus.items[cpu].core.features.midr));
	}
	return SL_OK;
}

enum sl_status sl_pmu_sets_probe(const struct sl_platform *platform, struct sl_bus *bus,
				 struct sl_perf *perf, struct sl_pmu_set **sets,
				 struct sl_error *err)
{
	*sets = NULL;
	for (size_t row = 0; row < platform->counting.pmus.count; row++) {
		const sl_pmu_places *places = &platform->counting.pmus.items[row];
		const struct sl_pmu_driver *driver = sl_pmu_drivers[row];
		struct sl_pmu_set *set;

		if (!places->count)
			continue;
		set = calloc(1, driver->size);
		if (!set)
			return sl_fail_memory(err);
		*set = (struct sl_pmu_set){ driver, platform, places, bus, perf, .next = *sets };
		*sets = set;
		SL_TRY(driver->probe(set, err));
	}
	return publish_cpus(perf, platform, err);
}

void sl_pmu_sets_free(struct sl_pmu_set *sets)
{
	for (struct sl_pmu_set *set = sets, *next; set; set = next) {
		next = set->next;
		if (set->driver->remove)
			set->driver->remove(set);
		free(set);
	}
}
