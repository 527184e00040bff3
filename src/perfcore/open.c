/* perf_event_open(): what is refused, and with which errno, follows Linux. */
#include "perfcore/core.h"

#define SAMPLE_FIELDS                                                                 \
	(SL_PERF_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)
/* An AUX event writes no samples, so these only tell perf what to make of its data. */
#define AUX_FIELDS	(PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)
#define TRIGGER_ACTIONS (SL_AUX_PAUSE | SL_AUX_RESUME)

static enum sl_status check_sampling(const struct sl_perf *perf, const struct sl_perf_attr *attr,
				     struct sl_error *err)
{
	if (attr->sample_type & ~(uint64_t)(SAMPLE_FIELDS | AUX_FIELDS))
		return sl_refuse(
			err, EINVAL,
			"the board's samples have no registers, stack copies or raw data; leave those out");
	if (attr->freq && attr->sample_freq > perf->max_sample_rate)
		return sl_refuse(err, EINVAL,
				 "the board allows %llu samples a second; ask for fewer",
				 (unsigned long long)perf->max_sample_rate);
	if (attr->sample_period > INT64_MAX)
		return sl_refuse(err, EINVAL, "the period is too long; keep it below 2^63");
	if (attr->inherit && attr->sample_type & PERF_SAMPLE_READ &&
	    !(attr->sample_type & PERF_SAMPLE_TID))
		return sl_refuse(
			err, EINVAL,
			"an inherited event's samples hold one thread's count; sample the TID too");
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && attr->sample_max_stack > SL_MAX_STACK)
		return sl_refuse(err, EOVERFLOW, "a call chain holds %d frames; ask for no more",
				 SL_MAX_STACK);
	return SL_OK;
}

static enum sl_status check_attr(const struct sl_perf *perf, const struct sl_perf_attr *attr,
				 struct sl_error *err)
{
	if (attr->reserved_flags || attr->reserved || attr->read_format >= PERF_FORMAT_MAX ||
	    attr->aux_action & ~(uint32_t)(SL_AUX_START_PAUSED | TRIGGER_ACTIONS))
		return sl_refuse(err, EINVAL, "the event sets reserved bits; clear them");
	if (attr->write_backward || attr->inherit_stat || attr->inherit_thread || attr->sigtrap ||
	    attr->remove_on_exec || attr->aux_output)
		return sl_refuse(
			err, EOPNOTSUPP,
			"the board has no write_backward, inherit_stat, inherit_thread, sigtrap, remove_on_exec or aux_output; leave those out");
	if ((attr->aux_action & TRIGGER_ACTIONS) == TRIGGER_ACTIONS)
		return sl_refuse(err, EINVAL,
				 "one event cannot both pause and resume; give each an event");
	return check_sampling(perf, attr, err);
}

static enum sl_status find_target(struct sl_perf *perf, pid_t pid, int cpu, struct sl_task **task,
				  struct sl_error *err)
{
	if (cpu < -1 || cpu >= perf->cpu_count)
		return sl_refuse(err, EINVAL, "there is no CPU %d; the board has 0 to %d", cpu,
				 perf->cpu_count - 1);
	if (pid == -1 && cpu == -1)
		return sl_refuse(err, EINVAL, "an event needs a thread or a CPU; give one");
	if (pid == -1 && !sl_cpuset_has(&perf->online, cpu))
		return sl_refuse(err, ENODEV, "CPU %d is offline; choose another", cpu);
	*task = pid == -1 ? NULL : sl_map_pointer(&perf->tasks, (uint64_t)pid);
	if (pid != -1 && !*task)
		return sl_refuse(err, ESRCH, "there is no thread %d on the board", pid);
	return SL_OK;
}

static bool offers(const struct sl_pmu *pmu, const struct sl_perf_attr *attr, int cpu)
{
	const uint32_t named = attr->type == PERF_TYPE_RAW ? 0 : (uint32_t)(attr->config >> 32);

	if (cpu >= 0 && pmu->cpus && !(pmu->traits & SL_PMU_UNCORE) &&
	    !sl_cpuset_has(pmu->cpus, cpu))
		return false;
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	    attr->type == PERF_TYPE_RAW)
		return pmu->traits & SL_PMU_CORE && (!named || named == pmu->type);
	return attr->type == pmu->type;
}

/* The first PMU that does not answer ENOENT decides. */
static enum sl_status offer_to_pmus(struct sl_perf *perf, struct sl_event *description,
				    struct family *family, struct sl_error *err)
{
	struct sl_error refusal;

	sl_error_set(&refusal, SL_E_SYSTEM, ENOENT,
		     "the board has no such event there; 'sightline list' shows those that it has");
	for (size_t i = 0; i < perf->pmu_count && refusal.errnum == ENOENT; i++) {
		description->pmu = perf->pmus[i];
		if (offers(description->pmu, &description->attr, description->cpu) &&
		    sl_event_new(description, family, &family->parent, &refusal) == SL_OK)
			return SL_OK;
	}
	if (err)
		*err = refusal;
	return refusal.status == SL_OK ? SL_E_SYSTEM : refusal.status;
}

static enum sl_status check_abilities(const struct sl_event *event, struct sl_error *err)
{
	const struct sl_pmu *pmu = event->pmu;

	if (event->period && !pmu->ops->start && !(pmu->traits & (SL_PMU_SOFTWARE | SL_PMU_TRACE)))
		return sl_refuse(err, EOPNOTSUPP, "%s cannot sample; count it instead", pmu->name);
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK && !(pmu->traits & SL_PMU_BRANCHES))
		return sl_refuse(
			err, EOPNOTSUPP,
			"the PMU %s has no branch records; sample a hardware event, on a board with BRBE such as quad",
			pmu->name);
	if (event->attr.sample_type & AUX_FIELDS && !(pmu->traits & SL_PMU_TRACE))
		return sl_refuse(
			err, EINVAL,
			"the samples of %s know nothing of data; record arm_spe// for that",
			pmu->name);
	if (event->attr.aux_action & SL_AUX_START_PAUSED && !sl_event_can_pause(event))
		return sl_refuse(err, EOPNOTSUPP, "%s cannot pause; leave out start-paused",
				 pmu->name);
	if (event->attr.aux_action & TRIGGER_ACTIONS &&
	    (event->leader == event || !sl_event_can_pause(event->leader)))
		return sl_refuse(
			err, EINVAL,
			"a trigger has nothing to pause or resume; put it in a group that a tracer leads");
	return SL_OK;
}

static enum sl_status check_group(const struct event *event, const struct sl_task *task,
				  struct sl_error *err)
{
	struct event *leader = sl_event_inner(event->base.leader);
	const struct sl_pmu *theirs = sl_group_hardware(leader), *ours = sl_group_hardware(event);
	size_t size = 1;

	if (leader->base.leader != &leader->base)
		return sl_refuse(err, EINVAL,
				 "that event is not its group's leader; name the first");
	if (!leader->group_list || leader->task != task || leader->base.cpu != event->base.cpu ||
	    (task && leader->base.attr.inherit != event->base.attr.inherit))
		return sl_refuse(
			err, EINVAL,
			"a group's events must follow the same threads on the same CPU; open them apart");
	if (event->base.attr.pinned || event->base.attr.exclusive)
		return sl_refuse(
			err, EINVAL,
			"only a group's leader can be pinned or exclusive; move the modifier there");
	if (ours && theirs && ours != theirs)
		return sl_refuse(err, EINVAL, "a group cannot mix %s and %s; give each its own",
				 theirs->name, ours->name);
	SL_MEMBER_EACH(member, leader)
		size++;
	if (size > SL_MAX_GROUP)
		return sl_refuse(err, E2BIG, "a group holds %d events; split it", SL_MAX_GROUP);
	return SL_OK;
}

static bool could_meet(const struct event *event, const struct sl_task *task,
		       const struct event *other)
{
	const int cpu = event->base.cpu;

	if (event->base.per_task != other->base.per_task)
		return true;
	return task == other->task && (cpu == other->base.cpu || cpu < 0 || other->base.cpu < 0);
}

static enum sl_status check_exclusive(const struct event *event, const struct sl_task *task,
				      struct sl_error *err)
{
	const struct sl_pmu *pmu = event->base.pmu;

	SL_VEC_EACH(other, &pmu->perf->handles)
		if (*other && (*other)->group_list && (*other)->base.pmu == pmu &&
		    could_meet(event, task, *other))
			return sl_refuse(err, EBUSY,
					 "%s serves one event at a time on a CPU; ask for it once",
					 pmu->name);
	return SL_OK;
}

static enum sl_status install(struct sl_perf *perf, struct event *event, struct sl_task *task,
			      int *handle, struct sl_error *err)
{
	const int cpu = event->base.cpu;
	event_list *group_list;
	size_t free = 0;

	SL_TRY(check_abilities(&event->base, err));
	if (event->base.leader != &event->base)
		SL_TRY(check_group(event, task, err));
	if (event->base.pmu->traits & SL_PMU_EXCLUSIVE)
		SL_TRY(check_exclusive(event, task, err));
	while (free < perf->handles.count && perf->handles.items[free])
		free++;
	group_list = task ? sl_task_groups(perf, task, cpu) : &perf->cpus[cpu].cpu_wide;
	if (!group_list || !sl_vec_extend(&perf->handles, free + 1) ||
	    !sl_event_attach(event, task, group_list))
		return sl_fail_memory(err);
	perf->handles.items[free] = event;
	*handle = (int)free;
	return SL_OK;
}

static void begin(struct sl_perf *perf, struct event *event)
{
	struct family *family = event->family;

	family->enabled = !event->base.attr.disabled;
	family->awaits_exec = event->base.attr.enable_on_exec;
	sl_sample_codec_init(&family->codec, &event->base.attr, false);
	if (event->task) {
		family->task_serial = event->task->serial;
		event->task->has_own_events = true;
	}
	if (event->base.attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf->stack_samplers++;
	if (family->enabled)
		sl_event_enable(event);
	sl_cpu_schedule(perf, sl_event_cpu(event));
}

enum sl_status sl_perf_open(struct sl_perf *perf, const struct sl_perf_attr *attr, pid_t pid,
			    int cpu, int leader, int *handle, struct sl_error *err)
{
	struct sl_event description = {
		.attr = *attr,
		.state = SL_EVENT_OFF,
		.cpu = cpu,
		.per_task = pid != -1,
		/* A frequency finds its period from the first few overflows. */
		.period = attr->freq && attr->sample_freq ? 1 : attr->sample_period,
	};
	struct event *group = NULL;
	struct family *family;
	enum sl_status status;
	struct sl_task *task;

	SL_TRY(check_attr(perf, attr, err));
	SL_TRY(find_target(perf, pid, cpu, &task, err));
	if (leader != -1)
		SL_TRY(sl_perf_lookup(perf, leader, &group, err));
	description.leader = group ? &group->base : NULL;
	family = calloc(1, sizeof(*family));
	if (!family)
		return sl_fail_memory(err);
	status = offer_to_pmus(perf, &description, family, err);
	if (status == SL_OK)
		status = install(perf, family->parent, task, handle, err);
	if (status == SL_OK) {
		begin(perf, family->parent);
		return SL_OK;
	}
	if (family->parent)
		sl_event_free(family->parent);
	free(family);
	return status;
}
