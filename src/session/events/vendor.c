/* Vendors' names for the events of this machine's cores, from libpfm4 if it is installed. */
#include <perfmon/pfmlib.h>

#include "base/dynlib.h"
#include "session/events/names.h"

#define PFM_CALLS(X)                 \
	X(pfm_initialize)            \
	X(pfm_get_os_event_encoding) \
	X(pfm_get_pmu_info) X(pfm_get_event_info) X(pfm_get_event_next)
SL_DYNLIB(pfm, PFM_CALLS)

/* pfm_perf_encode_arg_t, whose header clashes with <linux/perf_event.h>. */
struct encoding {
	struct sl_perf_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

/* The library describes the processor that it runs on, which says nothing about a model. */
static bool load(const struct sl_pmus *pmus, struct pfm *pfm)
{
	return !sl_kernel_info(pmus->kernel)->modelled && sl_pmus_count_cores(pmus) &&
	       pfm_load(pfm, "libpfm.so.4", NULL) == SL_OK;
}

bool sl_vendor_event(const struct sl_pmus *pmus, const char *name, struct sl_perf_attr *attr)
{
	struct sl_perf_attr encoded = { .size = PERF_ATTR_SIZE_VER1 };
	struct encoding encoding = { .attr = &encoded, .size = sizeof(encoding) };
	struct pfm pfm;
	bool known;

	if (!load(pmus, &pfm))
		return false;
	sl_dynlib_lock();
	known = pfm.pfm_initialize() == PFM_SUCCESS &&
		pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &encoding) == PFM_SUCCESS;
	sl_dynlib_unlock();
	if (!known)
		return false;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	return true;
}

static void visit_pmu(const struct pfm *pfm, const pfm_pmu_info_t *pmu, sl_event_visitor *visit,
		      void *context)
{
	for (int index = pmu->first_event; index >= 0; index = pfm->pfm_get_event_next(index)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm->pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
			continue;
		/* A visitor may look a name up. */
		sl_dynlib_unlock();
		visit(context, &(struct sl_event_name){ .kind = SL_EVENT_VENDOR,
							.name = event.name,
							.detail = event.desc });
		sl_dynlib_lock();
	}
}

static void visit_cores(const struct pfm *pfm, sl_event_visitor *visit, void *context)
{
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm->pfm_get_pmu_info(number, &pmu) == PFM_SUCCESS && pmu.is_present &&
		    pmu.type == PFM_PMU_TYPE_CORE)
			visit_pmu(pfm, &pmu, visit, context);
	}
}

void sl_vendor_events_each(const struct sl_pmus *pmus, sl_event_visitor *visit, void *context)
{
	struct pfm pfm;

	if (!load(pmus, &pfm))
		return;
	sl_dynlib_lock();
	if (pfm.pfm_initialize() == PFM_SUCCESS)
		visit_cores(&pfm, visit, context);
	sl_dynlib_unlock();
}
