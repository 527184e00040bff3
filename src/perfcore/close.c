/* close() on an event: it and its inherited children leave their groups, and are freed. */
#include "perfcore/core.h"

static void leave_group(struct event *event)
{
	struct sl_event *before = event->base.leader;

	while (before->next != &event->base)
		before = before->next;
	before->next = event->base.next;
}

/* Each member becomes a leader. A trigger has no tracer left to act on, and goes into error. */
static void dissolve_group(struct event *leader)
{
	struct event *next = sl_event_inner(leader->base.next), *member;

	while ((member = next)) {
		next = sl_event_inner(member->base.next);
		sl_event_update_times(member);
		member->base.leader = &member->base;
		member->base.next = NULL;
		if (member->base.attr.aux_action & (SL_AUX_PAUSE | SL_AUX_RESUME)) {
			member->base.state = SL_EVENT_ERROR;
			member->family->enabled = member->family->awaits_exec = false;
		}
		if (member->group_list && !sl_vec_push(member->group_list, member)) {
			sl_perf_out_of_memory(sl_event_perf(member));
			member->group_list = NULL;
			member->task = NULL;
		}
	}
}

static void unlist(event_list *list, const struct event *event)
{
	for (size_t i = list->count; i-- > 0;)
		if (list->items[i] == event)
			sl_vec_remove(list, i);
}

static void detach(struct event *event)
{
	const int cpu = sl_event_cpu(event);

	sl_event_disable(event);
	if (event->base.leader != &event->base) {
		leave_group(event);
	} else {
		if (event->group_list)
			unlist(event->group_list, event);
		dissolve_group(event);
	}
	sl_cpu_schedule(sl_event_perf(event), cpu);
}

void sl_perf_close(struct sl_perf *perf, int handle)
{
	struct family *family;
	struct event *event;

	if (sl_perf_lookup(perf, handle, &event, NULL) != SL_OK)
		return;
	family = event->family;
	perf->handles.items[handle] = NULL;
	while (family->children.count) {
		struct event *child = *sl_vec_last(&family->children);

		detach(child);
		sl_event_free_child(child);
	}
	detach(event);
	sl_family_unmap(family);
	if (event->base.attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf->stack_samplers--;
	sl_event_free(event);
	sl_vec_free(&family->children);
	free(family);
}
