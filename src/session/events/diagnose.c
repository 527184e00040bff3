#include "session/events/diagnose.h"

#include <sys/resource.h>

#include "arch/spe_unit.h"

#define explain(refusal, ...) \
	sl_error_set(refusal, (refusal)->status, (refusal)->errnum, __VA_ARGS__)

/* A back end that knows the reason gives it. Linux gives only the errno value's text. */
static bool is_bare(const struct sl_error *refusal)
{
	char buffer[128];
	const char *text = strerror_r(refusal->errnum, buffer, sizeof(buffer));
	size_t length = strlen(refusal->message);

	return refusal->errnum && length >= strlen(text) &&
	       strcmp(refusal->message + length - strlen(text), text) == 0;
}

static bool is_spe(const struct sl_pmu_info *pmu)
{
	return pmu && sl_pmu_name_fits(pmu->name, SL_SPE_PMU);
}

/* The kernel's branches, physical addresses and physical time need the right to profile it. */
static bool shows_kernel(const struct sl_pmus *pmus, const struct sl_perf_attr *attr)
{
	const struct sl_pmu_info *pmu = sl_pmus_of_type(pmus, attr->type);

	return !attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
	       attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV) ||
	       (is_spe(pmu) && sl_pmu_get_term(pmu, "pct_enable", attr));
}

static void explain_permission(const struct sl_pmus *pmus, const struct sl_perf_attr *attr,
			       pid_t thread, struct sl_error *refusal)
{
	const struct sl_pmu_info *probes = sl_pmus_named(pmus, "uprobe");
	int needed = thread < 0 ? 0 : shows_kernel(pmus, attr) ? 1 : 2;
	uint64_t level;

	if (probes && attr->type == probes->type)
		explain(refusal, "only root may probe a function; use sudo, or --filter");
	else if (sl_kernel_view_number(pmus->kernel, &level, NULL,
				       SL_PERF_SYSCTL "/perf_event_paranoid") == SL_OK &&
		 (int64_t)level > needed)
		explain(refusal,
			"perf_event_paranoid is %lld; run as root, or 'sudo sysctl "
			"kernel.perf_event_paranoid=%d'",
			(long long)level, needed);
	else
		explain(refusal,
			"permission is denied; probes and other users' processes need root, "
			"and a container needs CAP_PERFMON");
}

static void explain_unknown(const struct sl_pmus *pmus, const struct sl_perf_attr *attr,
			    struct sl_error *refusal)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		       attr->type == PERF_TYPE_RAW;

	if (generic && !sl_pmus_count_cores(pmus))
		explain(refusal, "this machine has no hardware counters, as is usual in a virtual "
				 "machine; use cpu-clock or another software event");
	else
		explain(refusal, "this machine does not have that event; see 'sightline list'");
}

static bool keeps_branch_records(const struct sl_pmus *pmus)
{
	uint64_t records = 0;

	SL_VEC_EACH(pmu, &pmus->list)
		if (!records)
			sl_kernel_view_number(pmus->kernel, &records, NULL,
					      SL_PERF_DEVICES "/%s/caps/branches", pmu->name);
	return records;
}

static void explain_branches(const struct sl_pmus *pmus, struct sl_error *refusal)
{
	bool has_spe = false;

	SL_VEC_EACH(pmu, &pmus->list)
		has_spe |= is_spe(pmu);
	if (keeps_branch_records(pmus))
		explain(refusal,
			"its PMU has no branch records, or none of that kind; try '-e cycles -j any'");
	else
		explain(refusal,
			"this machine has no branch records, which on Arm need a core with BRBE and Linux 6.17, outside a virtual machine; %s",
			has_spe ? "'-e arm_spe/branch_filter=1/' samples branches one by one"
				: "use --board quad");
}

static void explain_invalid(const struct sl_pmus *pmus, const struct sl_perf_attr *attr,
			    struct sl_error *refusal)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		explain_branches(pmus, refusal);
	else if (is_spe(sl_pmus_of_type(pmus, attr->type)))
		explain(refusal,
			"this SPE cannot filter in that way; leave out event_filter, or the other filters");
	else if (attr->aux_action)
		explain(refusal, "this kernel cannot pause and resume its tracers; use a newer "
				 "one, --filter or --duty");
	else if (attr->freq)
		explain(refusal, "the kernel will not sample it at that frequency; stay under "
				 "kernel.perf_event_max_sample_rate, or only count it");
	else
		explain(refusal, "its PMU does not take these terms, modifiers or this group; try "
				 "the event alone and plain");
}

void sl_diagnose_open(const struct sl_pmus *pmus, const struct sl_perf_attr *attr, pid_t thread,
		      struct sl_error *refusal)
{
	if (!is_bare(refusal))
		return;
	switch (refusal->errnum) {
	case EACCES:
	case EPERM:
		explain_permission(pmus, attr, thread, refusal);
		break;
	case ENOENT:
	case ENXIO:
		explain_unknown(pmus, attr, refusal);
		break;
	case EINVAL:
	case EOPNOTSUPP:
		explain_invalid(pmus, attr, refusal);
		break;
	case EBUSY:
		explain(refusal, "another session is using its PMU; end that one first");
		break;
	case EMFILE:
		explain(refusal, "too many events are open; raise 'ulimit -n', or use fewer CPUs");
		break;
	case ENOSYS:
		explain(refusal, "this kernel has no perf events; it needs CONFIG_PERF_EVENTS");
		break;
	case ESRCH:
		explain(refusal, "the thread has already ended");
		break;
	case E2BIG:
		explain(refusal, "this kernel is too old for one of its terms; leave that out");
		break;
	default:
		break;
	}
}

void sl_diagnose_filter(const struct sl_perf_attr *attr, struct sl_error *refusal)
{
	if (is_bare(refusal) && attr->type != PERF_TYPE_TRACEPOINT)
		explain(refusal,
			"a tracer takes up to 8, either all ranges or all starts and stops");
}

void sl_diagnose_map(const struct sl_pmus *pmus, size_t size, const char *why_no_buffer,
		     struct sl_error *refusal)
{
	struct rlimit limit = { 0 };
	uint64_t allowance = 0;

	if (!is_bare(refusal))
		return;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	sl_kernel_view_number(pmus->kernel, &allowance, NULL,
			      SL_PERF_SYSCTL "/perf_event_mlock_kb");
	if (refusal->errnum == EPERM)
		explain(refusal,
			"buffers of %zu KiB are over the locked-memory limit (perf_event_mlock_kb "
			"is %llu per CPU, and 'ulimit -l' %llu); raise either, or choose less with -m",
			size / SL_KIB, (unsigned long long)allowance,
			(unsigned long long)limit.rlim_cur / SL_KIB);
	else if (refusal->errnum == ENOMEM)
		explain(refusal, "%s",
			why_no_buffer
				? why_no_buffer
				: "the kernel has no memory for the buffers; choose less with -m");
}
