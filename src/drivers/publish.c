#include "drivers/publish.h"

#include <stdio.h>

enum sl_status sl_pmu_publish_term(struct sl_pmu *pmu, const char *term, const char *word,
				   uint64_t bits, struct sl_error *err)
{
	int low = __builtin_ctzll(bits), high = 63 - __builtin_clzll(bits);
	char path[64];

	snprintf(path, sizeof(path), "format/%s", term);
	if (low == high)
		return sl_pmu_publish(pmu, path, err, "%s:%d", word, low);
	return sl_pmu_publish(pmu, path, err, "%s:%d-%d", word, low, high);
}

enum sl_status sl_pmu_publish_events(struct sl_pmu *pmu, const struct sl_pmu_event *table,
				     const struct sl_core *core, struct sl_error *err)
{
	for (; table->name; table++) {
		char path[64];

		if (core && !sl_core_has_event(core, table->name))
			continue;
		snprintf(path, sizeof(path), "events/%s", table->name);
		SL_TRY(sl_pmu_publish(pmu, path, err, "event=0x%04x", table->number));
	}
	return SL_OK;
}
