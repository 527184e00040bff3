#include "session/events/traits.h"

#include "arch/l2_pmu.h"
#include "arch/pmuv3.h"
#include "kernel/wiring.h"

size_t sl_events_group_end(const sl_event_list *events, size_t leader)
{
	size_t end = leader + 1;

	while (end < events->count && events->items[end].leader == leader)
		end++;
	return end;
}

const struct sl_event_spec *sl_events_group_find(const sl_event_list *events, size_t leader,
						 enum sl_pmu_kind kind)
{
	for (size_t i = leader, end = sl_events_group_end(events, leader); i < end; i++) {
		const struct sl_pmu_info *pmu = events->items[i].forms.items[0].pmu;

		if (pmu && pmu->kind == kind)
			return &events->items[i];
	}
	return NULL;
}

const struct sl_event_form *sl_event_form_for(const struct sl_event_spec *event,
					      const struct sl_pmu_info *pmu)
{
	SL_VEC_EACH(form, &event->forms)
		if (form->pmu == pmu)
			return form;
	return NULL;
}

bool sl_pmu_has_columns(const struct sl_pmu_info *pmu)
{
	struct sl_pmu_text unused;

	return pmu && pmu->kind == SL_PMU_KIND_UNCORE &&
	       sl_pmu_read(pmu, &unused, "format/l2_group");
}

bool sl_event_has_origin(const struct sl_event_form *form)
{
	return SL_GET(SL_L2_CONFIG_PREFIX, form->attr.config) == SL_L2_PREFIX_ORIGIN &&
	       sl_pmu_has_columns(form->pmu);
}

const struct sl_pmu_event *sl_event_table(const struct sl_event_form *form)
{
	return form->pmu ? sl_kernel_modelled_events(form->pmu->kernel, form->pmu->name) : NULL;
}

const struct sl_pmu_event *sl_event_row(const struct sl_event_form *form)
{
	const struct sl_pmu_event *table = sl_event_table(form);
	const struct sl_perf_attr *attr = &form->attr;

	if (!table)
		return NULL;
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return sl_pmuv3_generic_event(attr->type, attr->config);
	return sl_pmu_event_find(table, sl_pmu_get_term(form->pmu, "event", attr));
}

bool sl_event_is_modelled(const struct sl_pmus *pmus, const struct sl_event_form *form)
{
	const struct sl_pmu_event *row = sl_event_row(form);

	if (row)
		return !row->exact;
	/* The board's software events follow its clock and scheduler; probes, the program. */
	return sl_kernel_info(pmus->kernel)->modelled &&
	       (form->attr.type == PERF_TYPE_SOFTWARE || sl_event_table(form));
}

bool sl_event_needs_timing(const struct sl_event_form *form)
{
	const struct sl_pmu_event *row = sl_event_row(form);

	if (row)
		return !row->exact;
	if (form->attr.type == PERF_TYPE_SOFTWARE)
		return form->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
	return form->pmu && sl_pmu_get_term(form->pmu, "cycacc", &form->attr);
}

int sl_cpu_cluster(const struct sl_pmus *pmus, int cpu)
{
	static const char *const levels[] = { "cluster_id", "physical_package_id" };
	uint64_t number;

	/* A kernel that does not know says -1, or on x86 65535. */
	for (size_t i = 0; i < SL_COUNT(levels); i++)
		if (sl_kernel_view_number(pmus->kernel, &number, NULL,
					  SL_PERF_CPUS "/cpu%d/topology/%s", cpu,
					  levels[i]) == SL_OK &&
		    number < UINT16_MAX)
			return (int)number;
	return 0;
}
