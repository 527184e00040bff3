/* aux-action: group members that pause and resume the tracer that leads them. */
#include "perfcore/core.h"

void sl_perf_scope_triggers(struct sl_perf *perf, enum sl_trigger_scope scope)
{
	perf->trigger_scope = scope;
}

static void set_paused(struct sl_event *event, bool paused)
{
	if (event->paused == paused)
		return;
	event->paused = paused;
	if (event->state == SL_EVENT_ACTIVE)
		(paused ? event->pmu->ops->pause : event->pmu->ops->resume)(event);
}

void sl_trigger_follow(struct event *event, const struct sl_task *task)
{
	const bool starts_paused = event->base.attr.aux_action & SL_AUX_START_PAUSED;

	if (task && event->base.pmu->ops->pause &&
	    sl_event_perf(event)->trigger_scope != SL_TRIGGERS_PER_EVENT)
		set_paused(&event->base, starts_paused ? task->windows <= 0 : task->windows < 0);
}

/* The count moves only away from the state that the tracer started in, and back to it. */
static void count_window(struct sl_task *task, int step, bool starts_paused, int64_t depth)
{
	const int64_t windows = task->windows + step;

	if (starts_paused ? windows >= 0 && windows <= depth : windows <= 0 && windows >= -depth)
		task->windows = windows;
}

void sl_trigger_fire(struct event *trigger, enum sl_aux_action action)
{
	const struct sl_perf *perf = sl_event_perf(trigger);
	struct sl_task *task = perf->cpus[trigger->base.oncpu].task;
	struct sl_event *tracer = trigger->base.leader;

	if (!(trigger->base.attr.aux_action & action) || !sl_event_aux(tracer))
		return;
	if (perf->trigger_scope == SL_TRIGGERS_PER_EVENT) {
		set_paused(tracer, action == SL_AUX_PAUSE);
	} else if (task) {
		count_window(task, action == SL_AUX_RESUME ? 1 : -1,
			     tracer->attr.aux_action & SL_AUX_START_PAUSED,
			     perf->trigger_scope == SL_TRIGGERS_NESTED ? INT64_MAX : 1);
		sl_trigger_follow(sl_event_inner(tracer), task);
	}
}
