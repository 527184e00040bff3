/*
 * aux-action: group members that pause and resume the tracer that leads them.
 *
 * Where triggers belong to threads, a plain counter can start paused too, which Linux does not
 * allow. It then follows its thread's windows, whichever group has the triggers. It keeps its place
 * on the hardware while it is paused, but its count and its times stand still.
 */
#include "perfcore/core.h"

void sl_perf_scope_triggers(struct sl_perf *perf, enum sl_trigger_scope scope)
{
	perf->trigger_scope = scope;
}

bool sl_event_can_pause(const struct sl_event *event)
{
	return event->pmu->ops->pause || (event->attr.aux_action & SL_AUX_START_PAUSED &&
					  !event->period && !(event->pmu->traits & SL_PMU_UNCORE) &&
					  event->pmu->perf->trigger_scope != SL_TRIGGERS_PER_EVENT);
}

static void set_paused(struct sl_event *event, bool paused)
{
	if (event->paused == paused)
		return;
	if (!event->pmu->ops->pause)
		sl_event_update(sl_event_inner(event));
	event->paused = paused;
	if (event->state == SL_EVENT_ACTIVE && event->pmu->ops->pause)
		(paused ? event->pmu->ops->pause : event->pmu->ops->resume)(event);
}

void sl_trigger_follow(struct event *event, const struct sl_task *task)
{
	const bool starts_paused = event->base.attr.aux_action & SL_AUX_START_PAUSED;

	if (task && sl_event_can_pause(&event->base) &&
	    sl_event_perf(event)->trigger_scope != SL_TRIGGERS_PER_EVENT)
		set_paused(&event->base, starts_paused ? task->windows <= 0 : task->windows < 0);
}

void sl_trigger_follow_all(struct cpu *cpu)
{
	SL_PRESENT_EACH(event, cpu)
		sl_trigger_follow(event, cpu->task);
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
	struct cpu *cpu = &perf->cpus[trigger->base.oncpu];
	struct sl_task *task = cpu->task;
	struct sl_event *tracer = trigger->base.leader;

	if (!(trigger->base.attr.aux_action & action) ||
	    (tracer->pmu->ops->pause && !sl_event_aux(tracer)))
		return;
	if (perf->trigger_scope == SL_TRIGGERS_PER_EVENT) {
		set_paused(tracer, action == SL_AUX_PAUSE);
	} else if (task) {
		count_window(task, action == SL_AUX_RESUME ? 1 : -1,
			     tracer->attr.aux_action & SL_AUX_START_PAUSED,
			     perf->trigger_scope == SL_TRIGGERS_NESTED ? INT64_MAX : 1);
		sl_trigger_follow_all(cpu);
	}
}
