/*
 * The recorder's row for SPE. It chooses the terms that make records useful, as far as the kernel
 * lets this user have them, and writes the description that every release of perf reads.
 */
#include "arch/spe_unit.h"
#include "capture/perf/format.h"
#include "session/aux_kinds.h"

/* In operations. A board's programs are short, and it has time to save every record. */
#define USUAL_PERIOD	4096U
#define PERIOD_ON_BOARD 1024U

static enum sl_status explain_absence(const struct sl_pmus *pmus, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(pmus->kernel);

	if (info->modelled)
		return sl_fail(err, SL_E_UNSUPPORTED, "%s has no SPE; use --board quad or armv9",
			       info->name);
	if (strcmp(info->machine, "aarch64") != 0)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "this %s machine has no SPE (no arm_spe PMU); record an AArch64 "
			       "program, which runs on the virtual board",
			       info->machine);
	return sl_fail(
		err, SL_E_UNSUPPORTED,
		"this kernel has no arm_spe PMU; try 'sudo modprobe arm_spe_pmu' and booting "
		"with kpti=off (most virtual machines have no SPE), or use --board quad");
}

static const char *why_not_on_cpu(const struct sl_kernel *kernel)
{
	(void)kernel;
	return "it has no SPE; keep the program off it with taskset";
}

static struct sl_cpuset cpus_with_units(const struct sl_pmu_info *pmu)
{
	return pmu->cpus;
}

static uint64_t capability(const struct sl_pmu_info *pmu, const char *name, uint64_t otherwise)
{
	sl_kernel_view_number(pmu->kernel, &otherwise, NULL, SL_PERF_DEVICES "/%s/caps/%s",
			      pmu->name, name);
	return otherwise;
}

/* Of all kinds of core, because a capture has one period. */
static uint64_t shortest_period(const struct sl_pmus *pmus)
{
	uint64_t least = SL_SPE_SHORTEST_PERIOD;

	SL_VEC_EACH(pmu, &pmus->list)
		if (sl_pmu_name_fits(pmu->name, SL_SPE_PMU))
			least = SL_MAX(least, capability(pmu, "min_interval", 0));
	return least;
}

/* The kernel rounds a period in silence, and the capture must state the one that was used. */
static uint64_t choose_period(const struct sl_target *target, const struct sl_event_form *form)
{
	const uint64_t least = shortest_period(&target->pmus);
	const uint64_t asked = form->attr.sample_period;

	if (!asked)
		return SL_MAX(least, sl_kernel_info(target->kernel)->modelled ? PERIOD_ON_BOARD
									      : USUAL_PERIOD);
	if (asked < least)
		sl_warn(target->log,
			"SPE samples one operation in %llu, which is its shortest period",
			(unsigned long long)least);
	return SL_MIN(SL_MAX(asked, least), SL_PMSIRR_INTERVAL) & SL_PMSIRR_INTERVAL;
}

/*
 * Periods are multiples of 256, so without jitter a loop of 2, 4 or 8 instructions would show just
 * one of them. perf takes the fields that it gives each record from the event's.
 */
static void set_defaults(const struct sl_target *target, const sl_texts *typed,
			 struct sl_event_form *form)
{
	struct sl_perf_attr *attr = &form->attr;

	attr->sample_period = choose_period(target, form);
	if (!sl_texts_mention(typed, "ts_enable"))
		sl_pmu_set_term(form->pmu, "ts_enable", 1, attr, NULL);
	if (!sl_texts_mention(typed, "jitter"))
		sl_pmu_set_term(form->pmu, "jitter", 1, attr, NULL);
	attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	if (sl_pmu_get_term(form->pmu, "pa_enable", attr))
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
}

/* On some cores, jitter adds to every interval. */
static void amend(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr)
{
	if (sl_pmu_get_term(pmu, "jitter", attr) && !capability(pmu, "ernd", 1))
		attr->sample_period += SL_SPE_JITTER / 2;
}

/* perf 6.1 makes no samples from version 2, and later releases read this version too. */
static enum sl_status describe(const struct sl_event_form *form, const struct sl_cpuset *cpus,
			       bool snapshot, struct sl_buffer *record, struct sl_error *err)
{
	const struct sl_perf_auxtrace_info info = {
		.header = { .type = SL_RECORD_AUXTRACE_INFO,
			    .size = sizeof(info) + 2 * sizeof(uint64_t) },
		.kind = SL_AUX_ARM_SPE,
	};

	(void)cpus, (void)snapshot;
	sl_buffer_add(record, &info, sizeof(info));
	sl_buffer_add64(record, form->pmu->type);
	sl_buffer_add64(record, 0); /* Whether each CPU has a ring, which no reader asks. */
	return sl_buffer_check(record, err);
}

const struct sl_aux_kind_recorder sl_arm_spe_recorder = {
	.pmu_name = SL_SPE_PMU,
	.holds_samples = true,
	.why_no_buffer = "SPE's ring must have two pages or more, and fit in memory; change -m",
	.why_not_on_cpu = why_not_on_cpu,
	.explain_absence = explain_absence,
	.cpus = cpus_with_units,
	.set_defaults = set_defaults,
	.describe = describe,
	.amend = amend,
};
