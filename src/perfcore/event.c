/* An event's life: joining a group, being inherited, outliving its task, and being closed. */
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
	new->serial = new->turn = ++pmu->perf->serial;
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

bool sl_event_attach(struct event *event, struct sl_task *task, event_list *home)
{
	struct sl_event *last = event->base.leader;

	if (last == &event->base && !sl_vec_push(home, event))
		return false;
	while (last->next)
		last = last->next;
	if (last != &event->base)
		last->next = &event->base;
	event->task = task;
	event->home = home;
	sl_event_restamp(event);
	return true;
}

static void leave_group(struct event *event)
{
	struct sl_event *before = event->base.leader;

	while (before->next != &event->base)
		before = before->next;
	before->next = event->base.next;
}

/* Members go on alone, except triggers, which have lost their purpose. */
static void dissolve_group(struct event *leader)
{
	struct event *next = sl_event_inner(leader->base.next), *member;

	while ((member = next)) {
		next = sl_event_inner(member->base.next);
		sl_event_settle(member);
		member->base.leader = &member->base;
		member->base.next = NULL;
		if (member->base.attr.aux_action & (SL_AUX_PAUSE | SL_AUX_RESUME)) {
			member->base.state = SL_EVENT_ERROR;
			member->family->enabled = member->family->awaits_exec = false;
		}
		if (member->home && !sl_vec_push(member->home, member)) {
			sl_perf_out_of_memory(sl_event_perf(member));
			member->home = NULL;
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

	sl_event_switch_off(event);
	if (event->base.leader != &event->base) {
		leave_group(event);
	} else {
		if (event->home)
			unlist(event->home, event);
		dissolve_group(event);
	}
	sl_cpu_schedule(sl_event_perf(event), cpu);
}

static void free_copy(struct event *copy)
{
	event_list *copies = &copy->family->copies;
	struct event *last = copies->items[--copies->count];

	copies->items[copy->copy_index] = last;
	last->copy_index = copy->copy_index;
	sl_event_free(copy);
}

void sl_group_end(struct event *leader)
{
	struct event *next = leader, *member;

	SL_MEMBER_EACH(each, leader)
		sl_event_settle(each);
	while ((member = next)) {
		next = sl_event_inner(member->base.next);
		member->task = NULL;
		member->home = NULL;
		if (member->base.parent) {
			member->family->ended.count += member->base.count;
			member->family->ended.enabled += member->enabled;
			member->family->ended.running += member->running;
			free_copy(member);
		} else if (member->base.state != SL_EVENT_ERROR) {
			member->base.state = SL_EVENT_OFF;
		}
	}
}

/* Inheritance */

static bool inherits(const struct sl_task *task, const struct event *original)
{
	if (!original->base.attr.inherit)
		return false;
	SL_VEC_EACH(ancestor, &task->ancestors)
		if (ancestor->task_serial == original->family->task_serial)
			return original->serial < ancestor->fork_serial;
	return false;
}

/* The state that the copy would have by now, had it been made at the fork. */
static enum sl_event_state inherited_state(const struct sl_task *task, const struct event *original)
{
	const struct family *family = original->family;

	if (family->enabled || (family->awaits_exec && task->exec_serial > original->serial))
		return SL_EVENT_INACTIVE;
	return SL_EVENT_OFF;
}

static struct event *make_copy(struct event *original, struct event *leader, struct sl_task *task,
			       event_list *home)
{
	const struct sl_event description = {
		.attr = original->base.attr,
		.pmu = original->base.pmu,
		.id = original->base.id,
		.parent = &original->base,
		.leader = leader ? &leader->base : NULL,
		.state = inherited_state(task, original),
		.cpu = original->base.cpu,
		.per_task = true,
		.period = original->base.period,
	};
	event_list *copies = &original->family->copies;
	struct event *copy;

	if (!sl_vec_reserve(copies, copies->count + 1) ||
	    sl_event_new(&description, original->family, &copy, NULL) != SL_OK)
		return NULL;
	if (!sl_event_attach(copy, task, home)) {
		sl_event_free(copy);
		return NULL;
	}
	copy->turn = original->turn;
	copy->settled_at = 0; /* It has been waiting for as long as the task has run elsewhere. */
	copy->copy_index = copies->count;
	copies->items[copies->count++] = copy;
	return copy;
}

static bool copy_group(struct event *original, struct sl_task *task, event_list *home)
{
	struct event *leader = make_copy(original, NULL, task, home);

	if (!leader)
		return false;
	SL_MEMBER_EACH(member, sl_event_inner(original->base.next))
		if (inherits(task, member) && !make_copy(member, leader, task, home))
			return false;
	return true;
}

static void inherit_groups(struct sl_perf *perf, struct sl_task *task, int cpu, event_list *home)
{
	SL_VEC_EACH(handle, &perf->handles) {
		struct event *original = *handle;

		if (original && original->base.cpu == cpu &&
		    original->base.leader == &original->base && inherits(task, original) &&
		    !copy_group(original, task, home))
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

/* Handles */

enum sl_status sl_perf_lookup(const struct sl_perf *perf, int handle, struct event **event,
			      struct sl_error *err)
{
	if ((size_t)handle >= perf->handles.count || !perf->handles.items[handle])
		return sl_refuse(err, EBADF, "event %d is not open", handle);
	*event = perf->handles.items[handle];
	return SL_OK;
}

void sl_perf_close(struct sl_perf *perf, int handle)
{
	struct family *family;
	struct event *event;

	if (sl_perf_lookup(perf, handle, &event, NULL) != SL_OK)
		return;
	family = event->family;
	perf->handles.items[handle] = NULL;
	while (family->copies.count) {
		struct event *copy = *sl_vec_last(&family->copies);

		detach(copy);
		free_copy(copy);
	}
	detach(event);
	sl_family_unmap(family);
	if (event->base.attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf->stack_samplers--;
	sl_event_free(event);
	sl_vec_free(&family->copies);
	free(family);
}
