/* ioctl() and read() on an event. Both act on the parent and all its children. */
#include "perfcore/core.h"

#include <sys/ioctl.h>

static void enable(struct family *family)
{
	family->enabled = true;
	SL_FAMILY_EACH(event, family)
		sl_event_enable(event);
}

static void disable(struct family *family)
{
	const struct sl_task *task = family->parent->task;

	/* Once the exec has come, it must not enable the children that are yet to be made. */
	if (!task || task->exec_serial > family->parent->serial)
		family->awaits_exec = false;
	family->enabled = false;
	SL_FAMILY_EACH(event, family)
		sl_event_disable(event);
}

static void reset(struct family *family)
{
	family->ended.count = 0;
	SL_FAMILY_EACH(event, family) {
		sl_event_update(event);
		event->base.count = event->sampling.tick_count = 0;
	}
}

static enum sl_status apply(struct event *event, uintptr_t flags, void (*action)(struct family *))
{
	struct event *leader = sl_event_inner(event->base.leader);

	SL_MEMBER_EACH(member, leader)
		if (member == event || flags & PERF_IOC_FLAG_GROUP)
			action(member->family);
	sl_family_schedule(leader->family);
	return SL_OK;
}

static enum sl_status set_period(struct family *family, uint64_t value, struct sl_error *err)
{
	const struct event *parent = family->parent;
	const bool by_frequency = parent->base.attr.freq;

	if (!parent->base.period || !value ||
	    value > (by_frequency ? sl_event_perf(parent)->max_sample_rate : INT64_MAX))
		return sl_refuse(err, EINVAL, "the event does not sample, or cannot at that rate");
	sl_family_sched_out(family);
	SL_FAMILY_EACH(event, family) {
		event->base.attr.sample_period = value;
		if (!by_frequency)
			sl_event_set_period(event, value);
	}
	sl_family_schedule(family);
	return SL_OK;
}

static enum sl_status set_output(struct sl_perf *perf, struct family *family, int handle,
				 struct sl_error *err)
{
	struct event *target = NULL;

	if (handle != -1)
		SL_TRY(sl_perf_lookup(perf, handle, &target, err));
	return sl_family_redirect(family, target, err);
}

static enum sl_status set_filter(struct event *event, const char *text, struct sl_error *err)
{
	if (event->base.attr.type == PERF_TYPE_TRACEPOINT)
		return sl_tracepoint_set_filter(event->family, text, err);
	if (!event->base.pmu->ops->check_filters)
		return sl_refuse(err, EINVAL, "%s takes no filters", event->base.pmu->name);
	return sl_family_set_filters(event->family, text, err);
}

enum sl_status sl_perf_ioctl(struct sl_perf *perf, int handle, unsigned long request,
			     uintptr_t argument, struct sl_error *err)
{
	struct event *event;

	SL_TRY(sl_perf_lookup(perf, handle, &event, err));
	switch (request) {
	case PERF_EVENT_IOC_ENABLE:
		return apply(event, argument, enable);
	case PERF_EVENT_IOC_DISABLE:
		return apply(event, argument, disable);
	case PERF_EVENT_IOC_RESET:
		return apply(event, argument, reset);
	case PERF_EVENT_IOC_PERIOD:
		return set_period(event->family, *(const uint64_t *)argument, err);
	case PERF_EVENT_IOC_ID:
		*(uint64_t *)argument = event->base.id;
		return SL_OK;
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(perf, event->family, (int)argument, err);
	case PERF_EVENT_IOC_SET_FILTER:
		return set_filter(event, (const char *)argument, err);
	default:
		return sl_refuse(err, ENOTTY, "the board does not know ioctl %#lx", request);
	}
}

enum sl_status sl_perf_read(struct sl_perf *perf, int handle, uint64_t *words, size_t capacity,
			    size_t *count, struct sl_error *err)
{
	uint64_t all[SL_MAX_READ];
	struct event *event;
	size_t needed;

	SL_TRY(sl_perf_lookup(perf, handle, &event, err));
	needed = event->base.state == SL_EVENT_ERROR ? 0 : sl_event_format(event, true, all);
	if (needed > capacity)
		return sl_refuse(err, ENOSPC, "reading this event takes %zu words", needed);
	memcpy(words, all, needed * sizeof(*all));
	*count = needed;
	return SL_OK;
}
