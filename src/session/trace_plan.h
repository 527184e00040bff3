/* From the options of a trace to the events that carry them out. */
#ifndef SL_SESSION_TRACE_PLAN_H
#define SL_SESSION_TRACE_PLAN_H

#include "session/functions.h"
#include "session/trace.h"

struct sl_trace_plan {
	struct sl_target *target;
	const struct sl_trace_options *options;
	const struct sl_pmu_info *pmu;
	struct sl_program_files files;
	sl_event_list events; /* The first is cs_etm, which leads those that pause and resume it. */
	SL_VEC(enum sl_event_role) roles;
	bool duty_by_cycles; /* Because instructions cannot be counted. */
};

/* Free @plan even if this fails. */
enum sl_status sl_trace_plan_make(struct sl_trace_plan *plan, struct sl_target *target,
				  const struct sl_trace_options *options, struct sl_error *err);
void sl_trace_plan_free(struct sl_trace_plan *plan);

static inline struct sl_perf_attr *sl_trace_plan_attr(const struct sl_trace_plan *plan,
						      size_t index)
{
	return &plan->events.items[index].forms.items[0].attr;
}

#endif
