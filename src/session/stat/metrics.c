#include "session/stat/metrics.h"

#include <ctype.h>
#include <stdio.h>

#include "arch/pmuv3.h"
#include "base/text.h"
#include "kernel/wiring.h"
#include "session/events/open.h"

#define MOST_COUNTERS 31 /* That a PMUv3 can have, beside its cycle counter. */
#define CYCLES	      "cpu_cycles"

/* One kind of core, and its PMU. */
struct kind {
	const struct sl_pmus *pmus;
	const struct sl_pmu_info *pmu;
	struct sl_metric_core core;
	const struct sl_core *model; /* NULL for a real one. */
};

/* Which metrics a core has */

static const struct sl_pmu_event *event_named(const char *name)
{
	const struct sl_pmu_event *const tables[] = { sl_pmuv3_events, sl_pmuv3_silicon_events };

	for (size_t i = 0; i < SL_COUNT(tables); i++)
		for (const struct sl_pmu_event *event = tables[i]; event->name; event++)
			if (strcmp(event->name, name) == 0)
				return event;
	return NULL;
}

/* Arm's figure for the slots comes before a real core's own, which an early N2 gets wrong. */
static struct kind kind_of(const struct sl_pmus *pmus, const struct sl_pmu_info *pmu)
{
	struct kind kind = { pmus, pmu,
			     .model = sl_kernel_modelled_core(pmus->kernel,
							      sl_cpuset_next(&pmu->cpus, -1)) };
	uint64_t midr = 0, slots = 0;

	SL_CPUSET_EACH(cpu, &pmu->cpus)
		if (sl_kernel_view_number(pmus->kernel, &midr, NULL,
					  SL_PERF_CPUS "/cpu%d/" SL_PERF_MIDR, cpu) == SL_OK)
			break;
	kind.core = sl_metric_core_of((uint32_t)midr);
	if (kind.model || !kind.core.name) {
		sl_kernel_view_number(pmus->kernel, &slots, NULL, SL_PERF_DEVICES "/%s/caps/slots",
				      pmu->name);
		kind.core.slots = (uint8_t)slots;
	}
	return kind;
}

/* Linux names only some events in sysfs, so a core that Arm lists is taken to have all of its own.
 */
static bool offers(const struct kind *kind, const struct sl_formula *formula)
{
	struct sl_pmu_text terms;

	if (formula->least_rank > kind->core.rank ||
	    (sl_formula_is_in(formula, SL_SLOTS_GROUP) && !kind->core.slots))
		return false;
	if (kind->core.name && !kind->model)
		return true;
	for (size_t i = 0; i < sl_formula_operands(formula); i++)
		if (!sl_pmu_read(kind->pmu, &terms, "events/%s", formula->events[i]))
			return false;
	return true;
}

bool sl_metrics_offer(const struct sl_pmus *pmus, const struct sl_formula *formula)
{
	SL_VEC_EACH(pmu, &pmus->list) {
		if (pmu->kind == SL_PMU_KIND_CORE) {
			const struct kind kind = kind_of(pmus, pmu);

			if (offers(&kind, formula))
				return true;
		}
	}
	return false;
}

static unsigned int stage_of(const struct kind *kind, const struct sl_formula *formula)
{
	return sl_formula_is_in(formula,
				offers(kind, &sl_formulas[0]) ? SL_SLOTS_GROUP : SL_CYCLES_GROUP)
		       ? 1
		       : 2;
}

/* Names */

/* Arm's Topdown_L1 is perf's TopdownL1. */
static bool spells(const char *typed, const char *name)
{
	for (;; typed++, name++) {
		typed += strspn(typed, "_");
		name += strspn(name, "_");
		if (tolower((unsigned char)*typed) != tolower((unsigned char)*name))
			return false;
		if (!*name)
			return true;
	}
}

static bool names(const char *typed, const struct sl_formula *formula)
{
	for (const struct sl_metric_group *group = sl_metric_groups; group->name; group++)
		if (spells(typed, group->name))
			return sl_formula_is_in(formula, group->name);
	return spells(typed, formula->name);
}

static enum sl_status refuse_name(const char *typed, struct sl_error *err)
{
	struct sl_suggestion suggestion = { .typed = typed };

	for (const struct sl_formula *formula = sl_formulas; formula->name; formula++)
		sl_suggest(&suggestion, formula->name);
	for (const struct sl_metric_group *group = sl_metric_groups; group->name; group++)
		sl_suggest(&suggestion, group->name);
	if (suggestion.best)
		return sl_fail(err, SL_E_NOT_FOUND, "there is no metric '%s'; did you mean %s?",
			       typed, suggestion.best);
	return sl_fail(err, SL_E_NOT_FOUND, "there is no metric '%s'; see 'sightline list metric'",
		       typed);
}

static enum sl_status refuse_core(const struct sl_pmus *pmus, const char *what,
				  struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(pmus->kernel);

	SL_TRY(sl_kernel_check_shortage(pmus->kernel, err));
	return sl_fail(
		err, SL_E_UNSUPPORTED,
		"%s lacks Arm's events for %s; see 'sightline list metric', or try --core neoverse-v2",
		info->core ? info->core : "this host", what);
}

/* *@chosen has a bit for each row of sl_formulas. */
static enum sl_status choose_named(const struct sl_pmus *pmus, const char *typed, uint64_t *chosen,
				   struct sl_error *err)
{
	bool known = false, offered = false;

	for (unsigned int i = 0; sl_formulas[i].name; i++) {
		if (!names(typed, &sl_formulas[i]))
			continue;
		*chosen |= SL_BIT64(i);
		known = true;
		offered = offered || sl_metrics_offer(pmus, &sl_formulas[i]);
	}
	if (!known)
		return refuse_name(typed, err);
	return offered ? SL_OK : refuse_core(pmus, typed, err);
}

static enum sl_status choose_list(const struct sl_pmus *pmus, const char *list, uint64_t *chosen,
				  struct sl_error *err)
{
	do {
		const size_t length = strcspn(list, ",");
		char typed[64];

		snprintf(typed, sizeof(typed), "%.*s", (int)SL_MIN(length, sizeof(typed)), list);
		SL_TRY(choose_named(pmus, typed, chosen, err));
		list += length;
	} while (*list++);
	return SL_OK;
}

/* Groups of events */

static bool has_totals(const struct kind *kind)
{
	struct sl_pmu_text format;

	return sl_pmu_read(kind->pmu, &format, "format/total");
}

/*
 * How many events fit in a group beside the cycles. Only the kernel knows, as a hypervisor may keep
 * counters back. It does not allow for its own watchdog, though, which takes the cycle counter.
 */
static size_t find_room(const struct kind *kind)
{
	const struct sl_event_spec event = { .name = "inst_retired" };
	struct sl_event_place place = sl_event_trial_place(kind->pmus, -1);
	int handles[MOST_COUNTERS];
	uint64_t watchdog = 0;
	size_t room = 0;

	for (; room < MOST_COUNTERS; room++) {
		struct sl_perf_attr attr = { .type = kind->pmu->type,
					     .size = sizeof(attr),
					     .config = event_named(event.name)->number,
					     .disabled = !room,
					     .enable_on_exec = !room };

		if (sl_event_open(kind->pmus, &event, &attr, place, &handles[room], NULL) != SL_OK)
			break;
		place.leader = handles[0];
	}
	for (size_t i = room; i-- > 0;)
		sl_kernel_close(kind->pmus->kernel, handles[i]);
	sl_kernel_view_number(kind->pmus->kernel, &watchdog, NULL, SL_PERF_SYSCTL "/nmi_watchdog");
	return room - (room && watchdog);
}

/* The events of some metrics that follow each other. */
struct group {
	const char *names[64];
	size_t count, counters;
};

static size_t place_in(struct group *group, const char *name)
{
	size_t place = 0;

	while (place < group->count && strcmp(group->names[place], name) != 0)
		place++;
	if (place == group->count) {
		group->names[group->count++] = name;
		group->counters += strcmp(name, CYCLES) != 0;
	}
	return place;
}

/* The group's events are to start at @first in the list. */
static void join(struct group *group, struct sl_metric *metric, size_t first)
{
	for (size_t i = 0; i < sl_formula_operands(metric->formula); i++)
		metric->events[i] = first + place_in(group, metric->formula->events[i]);
}

/* Unless they count @together, each takes its turn by itself. */
static enum sl_status add_events(const struct kind *kind, const struct group *group, bool together,
				 sl_event_list *events, struct sl_error *err)
{
	const bool is_only_kind = sl_pmus_count_cores(kind->pmus) == 1;
	const size_t first = events->count;

	for (size_t i = 0; i < group->count; i++) {
		char text[512], *name;

		snprintf(text, sizeof(text), "%s/event=%#x%s/", kind->pmu->name,
			 event_named(group->names[i])->number, has_totals(kind) ? ",total" : "");
		SL_TRY(sl_events_parse(kind->pmus, text, events, err));
		snprintf(text, sizeof(text), "%s/%s/", kind->pmu->name, group->names[i]);
		name = strdup(is_only_kind ? group->names[i] : text);
		if (!name)
			return sl_fail_memory(err);
		free(sl_vec_last(events)->name);
		sl_vec_last(events)->name = name;
		if (together)
			sl_vec_last(events)->leader = first;
	}
	return SL_OK;
}

/* The table has metrics that share events side by side, so filling groups in turn does well. */
static enum sl_status add_groups(const struct kind *kind, struct sl_metric *metric,
				 const struct sl_metric *end, sl_event_list *events,
				 struct sl_error *err)
{
	const size_t room = has_totals(kind) ? SIZE_MAX : find_room(kind);
	struct group group = { 0 };

	for (; metric < end; metric++) {
		struct group larger = group;

		join(&larger, metric, events->count);
		if (larger.counters > room && larger.counters > group.counters) {
			SL_TRY(add_events(kind, &group, group.counters <= room, events, err));
			larger = (struct group){ 0 };
			join(&larger, metric, events->count);
		}
		group = larger;
	}
	return add_events(kind, &group, group.counters <= room, events, err);
}

static enum sl_status plan_kind(const struct kind *kind, uint64_t chosen, unsigned int stages,
				sl_event_list *events, sl_metrics *metrics, struct sl_error *err)
{
	const char *name = kind->model ? kind->model->name : kind->core.name;
	const size_t first = metrics->count;

	for (unsigned int i = 0; sl_formulas[i].name; i++) {
		struct sl_metric metric = { &sl_formulas[i], kind->core, .pmu = kind->pmu->type,
					    .stage = stage_of(kind, &sl_formulas[i]) };

		if (!(chosen & SL_BIT64(i) || metric.stage <= stages) ||
		    !offers(kind, metric.formula))
			continue;
		snprintf(metric.core_name, sizeof(metric.core_name), "%.47s",
			 name ? name : kind->pmu->name);
		if (!sl_vec_push(metrics, metric))
			return sl_fail_memory(err);
	}
	if (first == metrics->count)
		return SL_OK;
	return add_groups(kind, metrics->items + first, metrics->items + metrics->count, events,
			  err);
}

enum sl_status sl_metrics_plan(const struct sl_pmus *pmus, const struct sl_metric_choice *choice,
			       sl_event_list *events, sl_metrics *metrics, struct sl_error *err)
{
	uint64_t chosen = 0;

	if (!choice->name_count && !choice->stages)
		return SL_OK;
	if (sl_kernel_info(pmus->kernel)->untimed)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"metrics come from the timing model; leave out --topdown and -M, or --timing off");
	for (size_t i = 0; i < choice->name_count; i++)
		SL_TRY(choose_list(pmus, choice->names[i], &chosen, err));
	SL_VEC_EACH(pmu, &pmus->list) {
		if (pmu->kind == SL_PMU_KIND_CORE) {
			const struct kind kind = kind_of(pmus, pmu);

			SL_TRY(plan_kind(&kind, chosen, choice->stages, events, metrics, err));
		}
	}
	SL_TRY(sl_kernel_check_shortage(pmus->kernel, err));
	return metrics->count ? SL_OK : refuse_core(pmus, "--topdown", err);
}
