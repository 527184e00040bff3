#include "session/events/names.h"

#include <stdio.h>

#include "base/text.h"

struct visit {
	sl_event_visitor *call;
	void *context;
};

static enum sl_status visit_sysfs(const struct sl_pmu_info *pmu, struct visit visit,
				  struct sl_error *err)
{
	struct sl_pmu_text terms;
	sl_names names = { 0 };
	enum sl_status status = sl_pmu_list_events(pmu, &names, err);

	SL_VEC_EACH(name, &names)
		if (sl_pmu_read(pmu, &terms, "events/%s", *name))
			visit.call(visit.context, &(struct sl_event_name){ .kind = SL_EVENT_SYSFS,
									   .name = *name,
									   .pmu = pmu,
									   .detail = terms.text });
	sl_names_free(&names);
	return status;
}

static void visit_subsystem(struct sl_kernel *kernel, const char *subsystem, struct visit visit)
{
	sl_names names = { 0 };
	char full[256];

	sl_kernel_list(kernel, &names, NULL, SL_PERF_TRACEPOINTS "/%s", subsystem);
	SL_VEC_EACH(name, &names) {
		if (strcmp(*name, "enable") == 0 || strcmp(*name, "filter") == 0)
			continue;
		snprintf(full, sizeof(full), "%s:%s", subsystem, *name);
		visit.call(visit.context,
			   &(struct sl_event_name){ .kind = SL_EVENT_TRACEPOINT, .name = full });
	}
	sl_names_free(&names);
}

enum sl_status sl_events_each(const struct sl_pmus *pmus, sl_event_visitor *visit, void *context,
			      struct sl_error *err)
{
	sl_names subsystems = { 0 };

	sl_generic_events_each(visit, context);
	SL_VEC_EACH(pmu, &pmus->list)
		SL_TRY(visit_sysfs(pmu, (struct visit){ visit, context }, err));
	sl_vendor_events_each(pmus, visit, context);
	/* Most users may not read this folder, and so have no tracepoints. */
	sl_kernel_list(pmus->kernel, &subsystems, NULL, SL_PERF_TRACEPOINTS);
	SL_VEC_EACH(subsystem, &subsystems)
		visit_subsystem(pmus->kernel, *subsystem, (struct visit){ visit, context });
	sl_names_free(&subsystems);
	return SL_OK;
}

/* A visitor's names do not last, so the best so far is copied. */
struct nearest {
	struct sl_suggestion suggestion;
	char best[256];
};

static void offer(struct nearest *nearest, const char *name)
{
	sl_suggest(&nearest->suggestion, name);
	if (nearest->suggestion.best == name) {
		snprintf(nearest->best, sizeof(nearest->best), "%s", name);
		nearest->suggestion.best = nearest->best;
	}
}

static void offer_event(void *context, const struct sl_event_name *event)
{
	offer(context, event->name);
	if (event->alias)
		offer(context, event->alias);
}

enum sl_status sl_event_refuse_name(const struct sl_pmus *pmus, const char *name,
				    struct sl_error *err)
{
	const char *board = sl_kernel_info(pmus->kernel)->name;
	struct nearest nearest = { .suggestion.typed = name };

	if (!strcmp(name, "duration_time") || !strcmp(name, "user_time") ||
	    !strcmp(name, "system_time"))
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"perf's %s is not taken; stat shows the elapsed time, and task-clock counts CPU time",
			name);
	SL_TRY(sl_events_each(pmus, offer_event, &nearest, err));
	SL_VEC_EACH(pmu, &pmus->list)
		offer(&nearest, pmu->name);
	if (nearest.suggestion.best && strcmp(name, nearest.best) == 0)
		return sl_fail(err, SL_E_NOT_FOUND, "%s is a PMU; write it like %s/TERMS/", name,
			       name);
	if (nearest.suggestion.best)
		return sl_fail(err, SL_E_NOT_FOUND, "%s has no event '%s'; did you mean '%s'?",
			       board, name, nearest.best);
	return sl_fail(err, SL_E_NOT_FOUND, "%s has no event '%s'; see 'sightline list'", board,
		       name);
}
