/* From the options of a trace to the events that carry them out. */
#ifndef SL_SESSION_TRACE_PLAN_H
#define SL_SESSION_TRACE_PLAN_H

#include "arch/strobe.h"
#include "session/trace/functions.h"
#include "session/trace/trace.h"

struct sl_trace_plan {
	struct sl_target *target;
	const struct sl_trace_options *options;
	const struct sl_aux_kind_recorder *kind;
	struct sl_program_files files;
	sl_event_list events; /* The first is the AUX event, which leads its triggers. */
	SL_VEC(enum sl_event_role) roles;
	bool duty_by_cycles; /* Because instructions cannot be counted. */
	double strobed_duty; /* In percent, if --duty strobes because the tracers cannot pause. */
};

/* Free @plan even if this fails. */
enum sl_status sl_trace_plan_make(struct sl_trace_plan *plan, struct sl_target *target,
				  const struct sl_trace_options *options, struct sl_error *err);
void sl_trace_plan_free(struct sl_trace_plan *plan);

/* Of the AUX event. */
static inline struct sl_event_form *sl_trace_plan_form(const struct sl_trace_plan *plan)
{
	return plan->events.items[0].forms.items;
}

static inline struct sl_perf_attr *sl_trace_plan_attr(const struct sl_trace_plan *plan,
						      size_t index)
{
	return &plan->events.items[index].forms.items[0].attr;
}

static inline bool sl_trace_plan_strobes(const struct sl_trace_plan *plan)
{
	const struct sl_event_form *form = sl_trace_plan_form(plan);

	return sl_pmu_get_term(form->pmu, "configid", &form->attr) == SL_STROBE_ID;
}

#endif
