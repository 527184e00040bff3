#include "session/aux_kinds.h"

#define ADDRESS_OF(name) &sl_##name##_recorder,
static const struct sl_aux_kind_recorder *const kinds[] = { SL_AUX_KIND_RECORDERS(ADDRESS_OF) };

const struct sl_aux_kind_recorder *sl_aux_kind_of(const struct sl_pmu_info *pmu)
{
	for (size_t i = 0; pmu && i < SL_COUNT(kinds); i++)
		if (strcmp(pmu->name, kinds[i]->pmu_name) == 0)
			return kinds[i];
	return NULL;
}

enum sl_status sl_aux_default_pmu(const struct sl_pmus *pmus, const struct sl_pmu_info **pmu,
				  struct sl_error *err)
{
	for (size_t i = 0; i < SL_COUNT(kinds); i++) {
		*pmu = sl_pmus_named(pmus, kinds[i]->pmu_name);
		if (*pmu)
			return SL_OK;
	}
	return kinds[0]->explain_absence(pmus, err);
}
