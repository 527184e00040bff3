#include "session/aux_kinds.h"

#define ADDRESS_OF(name) &sl_##name##_recorder,
static const struct sl_aux_kind_recorder *const kinds[] = { SL_AUX_KIND_RECORDERS(ADDRESS_OF) };

bool sl_texts_mention(const sl_texts *typed, const char *term)
{
	SL_VEC_EACH(text, typed)
		if (strstr(*text, term))
			return true;
	return false;
}

const struct sl_aux_kind_recorder *sl_aux_kind_of(const struct sl_pmu_info *pmu)
{
	for (size_t i = 0; pmu && i < SL_COUNT(kinds); i++)
		if (sl_pmu_name_fits(pmu->name, kinds[i]->pmu_name))
			return kinds[i];
	return NULL;
}

struct sl_cpuset sl_aux_cpus(const struct sl_event_spec *event)
{
	struct sl_cpuset all = { 0 };

	SL_VEC_EACH(form, &event->forms) {
		const struct sl_cpuset cpus = sl_aux_kind_of(form->pmu)->cpus(form->pmu);

		SL_CPUSET_EACH(cpu, &cpus)
			sl_cpuset_add(&all, cpu);
	}
	return all;
}

const struct sl_pmu_info *sl_aux_kind_pmu(const struct sl_aux_kind_recorder *kind,
					  const struct sl_pmus *pmus)
{
	SL_VEC_EACH(pmu, &pmus->list)
		if (sl_aux_kind_of(pmu) == kind)
			return pmu;
	return NULL;
}

enum sl_status sl_aux_default_pmu(const struct sl_pmus *pmus, const struct sl_pmu_info **pmu,
				  struct sl_error *err)
{
	for (size_t i = 0; i < SL_COUNT(kinds); i++) {
		*pmu = sl_aux_kind_pmu(kinds[i], pmus);
		if (*pmu && !kinds[i]->holds_samples)
			return SL_OK;
	}
	return kinds[0]->explain_absence(pmus, err);
}
