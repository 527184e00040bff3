#include "session/events/open.h"

#include "session/events/diagnose.h"
#include "session/events/names.h"

/* Kernels without extended types */

/* The PMU whose type a generic event has in the upper half of its config, or NULL. */
static const struct sl_pmu_info *extended_pmu(const struct sl_pmus *pmus,
					      const struct sl_perf_attr *attr)
{
	const uint32_t type = (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT);

	if (!type || (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE))
		return NULL;
	return sl_pmus_of_type(pmus, type);
}

/* Turns a generic event into the one that @pmu lists for it in sysfs. */
static enum sl_status use_sysfs_event(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr,
				      struct sl_error *err)
{
	struct sl_event_form form = { .attr = *attr, .pmu = pmu };
	struct sl_event_spec scratch = { 0 };
	struct sl_pmu_text name;

	if (!sl_generic_sysfs_event(pmu, attr, &name))
		return sl_refuse(
			err, ENOENT,
			"this kernel can count it on %s only CPU by CPU, if at all; leave out --per-thread",
			pmu->name);
	form.attr.type = pmu->type;
	form.attr.config = 0;
	SL_TRY(sl_event_apply_terms(&scratch, &form, name.text, err));
	*attr = form.attr;
	return SL_OK;
}

/*
 * A plain generic event goes to the PMU of its CPU. One that is bound to no CPU would go to the
 * first core PMU, whichever was meant, and so count twice on one kind of core and never on the
 * other.
 */
static enum sl_status drop_extended_type(const struct sl_pmus *pmus, struct sl_perf_attr *attr,
					 int cpu, struct sl_error *err)
{
	const struct sl_pmu_info *pmu = extended_pmu(pmus, attr);

	if (!pmu)
		return SL_OK;
	attr->config = (uint32_t)attr->config;
	return cpu >= 0 || sl_pmus_count_cores(pmus) == 1 ? SL_OK : use_sysfs_event(pmu, attr, err);
}

/* Fallbacks */

static bool exclude_kernel(const struct sl_event_spec *event, struct sl_perf_attr *attr)
{
	if ((event->levels_given && !attr->exclude_kernel) ||
	    (attr->exclude_kernel && attr->exclude_hv && attr->exclude_callchain_kernel))
		return false;
	attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
	return true;
}

/* Apple's PMUs refuse an event without this bit, while most uncore PMUs refuse one with it. */
static bool exclude_guests(const struct sl_event_spec *event, struct sl_perf_attr *attr)
{
	if (event->guests_given || attr->exclude_guest)
		return false;
	attr->exclude_guest = 1;
	return true;
}

/* Changes @attr so that it may be taken after @refusal. False if nothing is left to try. */
static bool fall_back(const struct sl_event_spec *event, const struct sl_error *refusal,
		      struct sl_perf_attr *attr)
{
	if (sl_is_denial(refusal))
		return exclude_kernel(event, attr);
	return refusal->errnum == EOPNOTSUPP && exclude_guests(event, attr);
}

/*
 * Linux checks permission first, so only a fallback's refusal can show that there is no such event.
 * But EINVAL and EOPNOTSUPP may only mean that the PMU does not take the fallback's bits.
 */
static bool is_more_telling(const struct sl_error *refusal)
{
	return !sl_is_denial(refusal) && refusal->errnum != EINVAL && refusal->errnum != EOPNOTSUPP;
}

static enum sl_status open_at(const struct sl_pmus *pmus, const struct sl_perf_attr *attr,
			      struct sl_event_place place, int *handle, struct sl_error *err)
{
	return sl_kernel_open(pmus->kernel, attr, place.thread, place.cpu, place.leader, handle,
			      err);
}

static enum sl_status open_or_fall_back(const struct sl_pmus *pmus,
					const struct sl_event_spec *event,
					struct sl_perf_attr *attr, struct sl_event_place place,
					int *handle, struct sl_error *refusal)
{
	struct sl_error latest;

	if (open_at(pmus, attr, place, handle, refusal) == SL_OK)
		return SL_OK;
	for (latest = *refusal; fall_back(event, &latest, attr);) {
		if (open_at(pmus, attr, place, handle, &latest) == SL_OK)
			return SL_OK;
		if (is_more_telling(&latest))
			*refusal = latest;
	}
	return refusal->status;
}

enum sl_status sl_event_open(const struct sl_pmus *pmus, const struct sl_event_spec *event,
			     struct sl_perf_attr *attr, struct sl_event_place place, int *handle,
			     struct sl_error *err)
{
	struct sl_perf_attr offered = *attr;
	struct sl_error refusal;

	if (!pmus->extended_types)
		SL_TRY(drop_extended_type(pmus, &offered, place.cpu, err));
	if (open_or_fall_back(pmus, event, &offered, place, handle, &refusal) == SL_OK) {
		*attr = offered;
		return SL_OK;
	}
	sl_diagnose_open(pmus, &offered, place.thread, &refusal);
	if (err)
		*err = refusal;
	return refusal.status;
}

/* Trials */

struct sl_event_place sl_event_trial_place(const struct sl_pmus *pmus, int cpu)
{
	const pid_t thread = sl_kernel_can(pmus->kernel, SL_CAN_ATTACH) ? 0 : -1;

	return (struct sl_event_place){ thread, cpu, SL_NO_EVENT };
}

static int first_online_cpu(const struct sl_pmus *pmus, const struct sl_pmu_info *pmu)
{
	SL_CPUSET_EACH(cpu, &pmus->online)
		if (!pmu || sl_cpuset_has(&pmu->cpus, cpu))
			return cpu;
	return -1;
}

static enum sl_status try_form(const struct sl_pmus *pmus, const struct sl_event_spec *event,
			       const struct sl_event_form *form, struct sl_error *err)
{
	const size_t page = sl_kernel_info(pmus->kernel)->page_size;
	const int cpu = first_online_cpu(pmus, form->pmu);
	struct sl_perf_attr attr = form->attr;
	enum sl_status status = SL_OK;
	struct sl_ring ring;
	int handle;

	if (cpu < 0)
		return SL_OK;
	attr.disabled = 1;
	SL_TRY(sl_event_open(pmus, event, &attr, sl_event_trial_place(pmus, cpu), &handle, err));
	if (attr.sample_period)
		status = sl_kernel_map(pmus->kernel, handle, page, &ring, err);
	if (status != SL_OK && err)
		sl_diagnose_map(pmus, page, NULL, err);
	sl_kernel_close(pmus->kernel, handle);
	return status;
}

enum sl_status sl_event_try(const struct sl_pmus *pmus, const struct sl_event_spec *event,
			    struct sl_error *err)
{
	SL_VEC_EACH(form, &event->forms)
		SL_TRY(try_form(pmus, event, form, err));
	return SL_OK;
}
