/* An event's life: joining a group, being inherited, and outliving its task. */
#include "perfcore/core.h"

enum sl_status sl_event_new(const struct sl_event *event, struct family *family,
			    struct event **result, struct sl_error *err)
{
	struct sl_pmu *pmu = event->pmu;
	const size_t driver_at = sl_round_up(sizeof(struct event), _Alignof(max_align_t));
	struct event *new = calloc(1, driver_at + pmu->event_size);
	enum sl_status status;

	if (!new)
		return sl_fail_memory(err);
	new->base = *event;
	new->base.driver = (char *)new + driver_at;
	new->base.oncpu = -1;
	new->base.paused = (event->attr.aux_action & SL_AUX_START_PAUSED) != 0;
	new->family = family;
	new->serial = new->group_index = ++pmu->perf->serial;
	if (!event->leader)
		new->base.leader = &new->base;
	if (!event->parent)
		new->base.id = new->serial;
	sl_event_set_period(new, event->period);
	status = pmu->ops->init(&new->base, err);
	if (status == SL_OK)
		*result = new;
	else
		free(new);
	return status;
}

void sl_event_free(struct event *event)
{
	if (event->base.pmu->ops->destroy)
		event->base.pmu->ops->destroy(&event->base);
	free(event);
}

bool sl_event_attach(struct event *event, struct sl_task *task, event_list *group_list)
{
	struct sl_event *last = event->base.leader;

	if (last == &event->base && !sl_vec_push(group_list, event))
		return false;
	while (last->next)
		last = last->next;
	if (last != &event->base)
		last->next = &event->base;
	event->task = task;
	event->group_list = group_list;
	sl_event_restart_times(event);
	return true;
}

void sl_event_free_child(struct event *child)
{
	event_list *children = &child->family->children;
	struct event *last = children->items[--children->count];

	children->items[child->child_index] = last;
	last->child_index = child->child_index;
	sl_event_free(child);
}

void sl_group_end(struct event *leader)
{
	struct event *next = leader, *member;

	SL_MEMBER_EACH(each, leader)
		sl_event_update_times(each);
	while ((member = next)) {
		next = sl_event_inner(member->base.next);
		member->task = NULL;
		member->group_list = NULL;
		if (member->base.parent) {
			member->family->ended.count += member->base.count;
			member->family->ended.enabled += member->enabled;
			member->family->ended.running += member->running;
			sl_event_free_child(member);
		} else if (member->base.state != SL_EVENT_ERROR) {
			member->base.state = SL_EVENT_OFF;
		}
	}
}

/* Inheritance */

static bool inherits(const struct sl_task *task, const struct event *parent)
{
	if (!parent->base.attr.inherit)
		return false;
	SL_VEC_EACH(ancestor, &task->ancestors)
		if (ancestor->task_serial == parent->family->task_serial)
			return parent->serial < ancestor->fork_serial;
	return false;
}

/* The state that the child would have by now, had it been made at the fork. */
static enum sl_event_state inherited_state(const struct sl_task *task, const struct event *parent)
{
	const struct family *family = parent->family;

	if (family->enabled || (family->awaits_exec && task->exec_serial > parent->serial))
		return SL_EVENT_INACTIVE;
	return SL_EVENT_OFF;
}

static struct event *inherit_event(struct event *parent, struct event *leader, struct sl_task *task,
				   event_list *group_list)
{
	const struct sl_event description = {
		.attr = parent->base.attr,
		.pmu = parent->base.pmu,
		.id = parent->base.id,
		.parent = &parent->base,
		.leader = leader ? &leader->base : NULL,
		.state = inherited_state(task, parent),
		.cpu = parent->base.cpu,
		.per_task = true,
		.period = parent->base.period,
	};
	event_list *children = &parent->family->children;
	struct event *child;

	if (!sl_vec_reserve(children, children->count + 1) ||
	    sl_event_new(&description, parent->family, &child, NULL) != SL_OK)
		return NULL;
	if (!sl_event_attach(child, task, group_list)) {
		sl_event_free(child);
		return NULL;
	}
	child->group_index = parent->group_index;
	child->updated_at = 0; /* It has been waiting for as long as the task has run elsewhere. */
	child->child_index = children->count;
	children->items[children->count++] = child;
	return child;
}

static bool inherit_group(struct event *parent, struct sl_task *task, event_list *group_list)
{
	struct event *leader = inherit_event(parent, NULL, task, group_list);

	if (!leader)
		return false;
	SL_MEMBER_EACH(member, sl_event_inner(parent->base.next))
		if (inherits(task, member) && !inherit_event(member, leader, task, group_list))
			return false;
	return true;
}

static void inherit_groups(struct sl_perf *perf, struct sl_task *task, int cpu,
			   event_list *group_list)
{
	SL_VEC_EACH(handle, &perf->handles) {
		struct event *parent = *handle;

		if (parent && parent->base.cpu == cpu && parent->base.leader == &parent->base &&
		    inherits(task, parent) && !inherit_group(parent, task, group_list))
			sl_perf_out_of_memory(perf);
	}
}

event_list *sl_task_groups(struct sl_perf *perf, struct sl_task *task, int cpu)
{
	struct sl_map_entry *entry = sl_map_insert(&task->groups, (uint64_t)cpu);

	if (!entry || entry->pointer)
		return entry ? entry->pointer : NULL;
	entry->pointer = calloc(1, sizeof(event_list));
	if (entry->pointer && task->ancestors.count)
		inherit_groups(perf, task, cpu, entry->pointer);
	return entry->pointer;
}

enum sl_status sl_perf_lookup(const struct sl_perf *perf, int handle, struct event **event,
			      struct sl_error *err)
{
	if ((size_t)handle >= perf->handles.count || !perf->handles.items[handle])
		return sl_refuse(err, EBADF, "event %d is not open", handle);
	*event = perf->handles.items[handle];
	return SL_OK;
}
