/* An event's count and its enabled and running times: updating them, and their read_format. */
#include "perfcore/core.h"

/* A task's events know only the time for which that task has run. */
static uint64_t clock_of(const struct event *event)
{
	const struct sl_task *task = event->task;

	if (!event->group_list ||
	    (!task && !sl_cpuset_has(&sl_event_perf(event)->online, event->base.cpu)))
		return event->updated_at;
	if (!task)
		return sl_perf_now(sl_event_perf(event), event->base.cpu);
	if (task->cpu < 0)
		return task->runtime;
	return task->runtime + sl_perf_now(sl_event_perf(event), task->cpu) - task->switched_at;
}

void sl_event_update_times(struct event *event)
{
	const uint64_t now = clock_of(event);

	if (event->base.paused && !event->base.pmu->ops->pause)
		event->updated_at = now;
	if (event->base.state >= SL_EVENT_INACTIVE &&
	    event->base.leader->state >= SL_EVENT_INACTIVE)
		event->enabled += now - event->updated_at;
	if (event->base.state == SL_EVENT_ACTIVE)
		event->running += now - event->updated_at;
	event->updated_at = now;
}

void sl_event_restart_times(struct event *event)
{
	event->updated_at = clock_of(event);
}

void sl_event_interrupt_cpu(const struct event *event)
{
	struct sl_perf_host *host = sl_event_perf(event)->host;

	if (!(event->base.pmu->traits & SL_PMU_SOFTWARE))
		host->interrupt(host, event->base.oncpu);
}

void sl_event_update(struct event *event)
{
	if (event->base.state == SL_EVENT_ACTIVE && event->base.pmu->ops->read) {
		sl_event_interrupt_cpu(event);
		event->base.pmu->ops->read(&event->base);
	}
	sl_event_update_times(event);
}

static void add_totals(struct totals *sum, struct event *event)
{
	sl_event_update(event);
	sum->count += event->base.count;
	sum->enabled += event->enabled;
	sum->running += event->running;
}

static struct totals totals_of(struct event *event, bool with_children)
{
	struct totals sum = { 0 };

	if (!with_children) {
		add_totals(&sum, event);
		return sum;
	}
	sum = event->family->ended;
	SL_FAMILY_EACH(each, event->family)
		add_totals(&sum, each);
	return sum;
}

static uint64_t *put_times(uint64_t *word, uint64_t format, struct totals totals)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*word++ = totals.enabled;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*word++ = totals.running;
	return word;
}

static uint64_t *put_identity(uint64_t *word, uint64_t format, const struct event *event)
{
	if (format & PERF_FORMAT_ID)
		*word++ = event->base.id;
	if (format & PERF_FORMAT_LOST)
		*word++ = event->family->lost;
	return word;
}

size_t sl_event_format(struct event *event, bool with_children, uint64_t *words)
{
	const uint64_t format = event->base.attr.read_format;
	struct event *leader = sl_event_inner(event->base.leader);
	uint64_t *word = words + 1;

	if (!(format & PERF_FORMAT_GROUP)) {
		const struct totals totals = totals_of(event, with_children);

		words[0] = totals.count;
		return (size_t)(put_identity(put_times(word, format, totals), format, event) -
				words);
	}
	words[0] = 0;
	word = put_times(word, format, totals_of(leader, with_children));
	SL_MEMBER_EACH(member, leader) {
		words[0]++;
		*word++ = totals_of(member, with_children).count;
		word = put_identity(word, format, member);
	}
	return (size_t)(word - words);
}
