/* The list of PMUs, and the state of the core that any PMU may read or flag. */
#include "perfcore/core.h"

enum sl_status sl_pmu_register_as(struct sl_perf *perf, struct sl_pmu *pmu, uint32_t type,
				  struct sl_error *err)
{
	if (perf->pmu_count == SL_MAX_PMUS)
		return sl_fail(err, SL_E_LIMIT, "a board may have at most %d PMUs", SL_MAX_PMUS);
	pmu->perf = perf;
	pmu->type = type;
	SL_TRY(sl_pmu_publish(pmu, "type", err, "%u", type));
	if (!(pmu->traits & (SL_PMU_SOFTWARE | SL_PMU_TRACE)))
		SL_TRY(sl_pmu_publish(pmu, "perf_event_mux_interval_ms", err, "%d",
				      (int)(SL_TICK / SL_MILLISECOND)));
	perf->pmus[perf->pmu_count++] = pmu;
	return SL_OK;
}

enum sl_status sl_pmu_register(struct sl_perf *perf, struct sl_pmu *pmu, struct sl_error *err)
{
	return sl_pmu_register_as(perf, pmu, PERF_TYPE_MAX + (uint32_t)perf->pmu_count, err);
}

uint64_t sl_pmu_bit(const struct sl_pmu *pmu)
{
	return SL_BIT64(pmu->type - PERF_TYPE_MAX);
}

const struct sl_log *sl_perf_log(const struct sl_perf *perf)
{
	return perf->log;
}

const struct sl_cpuset *sl_perf_online(const struct sl_perf *perf)
{
	return &perf->online;
}

void sl_perf_wake(struct sl_perf *perf)
{
	perf->woken = true;
}

void sl_perf_out_of_memory(struct sl_perf *perf)
{
	perf->out_of_memory = true;
}
