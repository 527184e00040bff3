/* Schedules events onto the hardware and off it, and rotates the groups that do not all fit. */
#include "perfcore/core.h"

struct sl_pmu *sl_group_hardware(const struct event *leader)
{
	SL_GROUP_EACH(member, (struct sl_event *)&leader->base)
		if (!(member->pmu->traits & (SL_PMU_SOFTWARE | SL_PMU_TRACE)))
			return member->pmu;
	return NULL;
}

int sl_event_cpu(const struct event *event)
{
	const int cpu = event->base.cpu;

	if (event->task)
		return cpu < 0 || cpu == event->task->cpu ? event->task->cpu : -1;
	return event->group_list ? cpu : -1;
}

static void update_group_times(struct event *event)
{
	SL_MEMBER_EACH(member, sl_event_inner(event->base.leader))
		sl_event_update_times(member);
}

/* One event on and off. The group's times have been settled. */

/* Keeps a state that the driver has set. */
static void leave_hardware(struct event *event)
{
	if (event->base.state == SL_EVENT_ACTIVE)
		event->base.state = event->disable_soon ? SL_EVENT_OFF : SL_EVENT_INACTIVE;
	event->disable_soon = false;
	event->base.oncpu = -1;
}

static bool sched_in(struct event *event, int cpu)
{
	struct sl_event *base = &event->base;

	sl_trigger_follow(event, sl_event_perf(event)->cpus[cpu].task);
	base->state = SL_EVENT_ACTIVE;
	base->oncpu = cpu;
	sl_event_interrupt_cpu(event);
	sl_event_unthrottle(event);
	if (base->pmu->traits & SL_PMU_TRACE)
		sl_sideband_itrace_start(event);
	if (base->pmu->ops->add(base))
		return true;
	leave_hardware(event);
	return false;
}

static void sched_out(struct event *event)
{
	if (event->base.state != SL_EVENT_ACTIVE)
		return;
	sl_event_interrupt_cpu(event);
	event->base.pmu->ops->del(&event->base);
	leave_hardware(event);
}

void sl_group_sched_out(struct event *leader)
{
	if (leader->base.state != SL_EVENT_ACTIVE)
		return;
	update_group_times(leader);
	SL_MEMBER_EACH(member, leader)
		sched_out(member);
}

/* Whole or not at all. Returns the member that failed. */
static struct event *group_sched_in(struct event *leader, int cpu)
{
	update_group_times(leader);
	SL_MEMBER_EACH(member, leader) {
		if (member->base.state == SL_EVENT_INACTIVE && !sched_in(member, cpu)) {
			sl_group_sched_out(leader);
			return member;
		}
	}
	return NULL;
}

void sl_event_disable(struct event *event)
{
	update_group_times(event);
	if (event->base.leader == &event->base)
		sl_group_sched_out(event);
	sched_out(event);
	if (event->base.state != SL_EVENT_ERROR)
		event->base.state = SL_EVENT_OFF;
}

void sl_event_enable(struct event *event)
{
	/* The user has already answered the wakeup, so a disable must not come after this. */
	if (event->disable_soon)
		sl_event_disable(event);
	if (event->base.state >= SL_EVENT_INACTIVE || !event->group_list)
		return;
	sl_group_sched_out(sl_event_inner(event->base.leader));
	update_group_times(event);
	event->base.state = SL_EVENT_INACTIVE;
}

void sl_event_disable_soon(struct sl_event *event)
{
	struct sl_perf *perf = event->pmu->perf;

	sl_perf_wake(perf);
	if (event->oncpu < 0) {
		sl_event_disable(sl_event_inner(event));
		return;
	}
	sl_event_inner(event)->disable_soon = true;
	perf->cpus[event->oncpu].deadline = 0;
}

uint32_t sl_event_tid(const struct sl_event *event)
{
	const struct sl_task *task = sl_event_inner(event)->task;

	if (event->oncpu >= 0)
		task = event->pmu->perf->cpus[event->oncpu].task;
	return task ? task->tid : 0;
}

/* A whole CPU */

/* The order in which groups are offered the hardware. */
enum rank {
	CPU_PINNED,
	TASK_PINNED,
	CPU_FLEXIBLE,
	TASK_FLEXIBLE,
	RANKS
};

static enum rank rank_of(const struct event *leader)
{
	if (leader->base.attr.pinned)
		return leader->base.per_task ? TASK_PINNED : CPU_PINNED;
	return leader->base.per_task ? TASK_FLEXIBLE : CPU_FLEXIBLE;
}

static bool goes_before(const struct event *a, const struct event *b)
{
	return rank_of(a) != rank_of(b) ? rank_of(a) < rank_of(b) : a->group_index < b->group_index;
}

static void add_present(struct sl_perf *perf, event_list *present, const event_list *groups)
{
	if (!groups || !sl_vec_reserve(present, present->count + groups->count)) {
		sl_perf_out_of_memory(perf);
		return;
	}
	SL_VEC_EACH(leader, groups) {
		size_t at = present->count++;

		for (; at > 0 && goes_before(*leader, present->items[at - 1]); at--)
			present->items[at] = present->items[at - 1];
		present->items[at] = *leader;
	}
}

static void list_present(struct sl_perf *perf, int cpu)
{
	struct cpu *state = &perf->cpus[cpu];
	struct sl_task *task = state->task;

	state->present.count = 0;
	if (sl_cpuset_has(&perf->online, cpu))
		add_present(perf, &state->present, &state->cpu_wide);
	if (task && (task->has_own_events || task->ancestors.count)) {
		add_present(perf, &state->present, sl_task_groups(perf, task, -1));
		add_present(perf, &state->present, sl_task_groups(perf, task, cpu));
	}
}

static bool can_run_on(struct event *leader, int cpu)
{
	SL_MEMBER_EACH(member, leader) {
		const struct sl_pmu *pmu = member->base.pmu;

		if (pmu->cpus && !(pmu->traits & SL_PMU_UNCORE) && !sl_cpuset_has(pmu->cpus, cpu))
			return false;
	}
	return true;
}

/* Takes off the PMU's groups of @rank and later, to make room. */
static void evict(struct cpu *cpu, const struct sl_pmu *pmu, enum rank rank)
{
	SL_VEC_EACH(leader, &cpu->present)
		if (rank_of(*leader) >= rank && sl_group_hardware(*leader) == pmu)
			sl_group_sched_out(*leader);
}

static bool conflicts_with_exclusive(const struct cpu *cpu, const struct event *leader,
				     const struct sl_pmu *pmu)
{
	SL_VEC_EACH(other, &cpu->present)
		if ((*other)->base.state == SL_EVENT_ACTIVE &&
		    (leader->base.attr.exclusive || (*other)->base.attr.exclusive) &&
		    sl_group_hardware(*other) == pmu)
			return true;
	return false;
}

/* False if it lacks room. A member that its driver switches off leaves room for the rest. */
static bool place_group(struct sl_perf *perf, int cpu, struct event *leader,
			const struct sl_pmu *pmu)
{
	const struct event *failed;

	if (pmu && leader->base.attr.pinned)
		evict(&perf->cpus[cpu], pmu, rank_of(leader) + 1);
	if (pmu && conflicts_with_exclusive(&perf->cpus[cpu], leader, pmu))
		return false;
	while (leader->base.state == SL_EVENT_INACTIVE && (failed = group_sched_in(leader, cpu)))
		if (failed->base.state == SL_EVENT_INACTIVE)
			return false;
	return true;
}

/* As in Linux, the first group of a rank that does not fit keeps the later ones off that PMU. */
static void sched_in_present(struct sl_perf *perf, int cpu)
{
	struct cpu *state = &perf->cpus[cpu];
	uint64_t full[RANKS] = { 0 };

	SL_VEC_EACH(each, &state->present) {
		struct event *leader = *each;
		const struct sl_pmu *pmu = sl_group_hardware(leader);
		const uint64_t bit = pmu ? sl_pmu_bit(pmu) : 0;

		if (leader->base.state != SL_EVENT_INACTIVE || !can_run_on(leader, cpu))
			continue;
		if (!(full[rank_of(leader)] & bit) && place_group(perf, cpu, leader, pmu))
			continue;
		full[rank_of(leader)] |= bit;
		if (leader->base.attr.pinned) {
			update_group_times(leader);
			leader->base.state = SL_EVENT_ERROR;
		}
	}
	state->needs_rotation = full[CPU_FLEXIBLE] | full[TASK_FLEXIBLE];
	if (state->needs_rotation && !state->rotate_at)
		state->rotate_at = sl_perf_now(perf, cpu) + SL_TICK;
}

static bool run_pending_disables(struct cpu *cpu)
{
	bool any = false;

	SL_PRESENT_EACH(event, cpu) {
		if (event->disable_soon) {
			sl_event_disable(event);
			any = true;
		}
	}
	return any;
}

void sl_cpu_schedule(struct sl_perf *perf, int cpu)
{
	if (cpu < 0)
		return;
	list_present(perf, cpu);
	do
		sched_in_present(perf, cpu);
	while (run_pending_disables(&perf->cpus[cpu]));
	sl_cpu_set_deadline(perf, cpu);
}

void sl_cpu_sched_out_task(struct sl_perf *perf, int cpu)
{
	SL_VEC_EACH(leader, &perf->cpus[cpu].present)
		if ((*leader)->task)
			sl_group_sched_out(*leader);
}

void sl_family_sched_out(struct family *family)
{
	SL_FAMILY_EACH(event, family)
		sl_group_sched_out(sl_event_inner(event->base.leader));
}

void sl_family_schedule(struct family *family)
{
	SL_FAMILY_EACH(event, family)
		sl_cpu_schedule(sl_event_perf(event), sl_event_cpu(event));
}

/* The first group of @rank that is on the PMU, or else the first that waits, goes to the back. */
static void rotate_rank(struct sl_perf *perf, int cpu, const struct sl_pmu *pmu, enum rank rank)
{
	struct event *first = NULL;

	SL_VEC_EACH(each, &perf->cpus[cpu].present) {
		const enum sl_event_state best = first ? first->base.state : SL_EVENT_OFF;

		if (rank_of(*each) == rank && sl_group_hardware(*each) == pmu &&
		    (*each)->base.state > best)
			first = *each;
	}
	if (first)
		first->group_index = ++perf->serial;
}

static void rotate(struct sl_perf *perf, int cpu)
{
	for (size_t i = 0; i < perf->pmu_count; i++) {
		const struct sl_pmu *pmu = perf->pmus[i];

		if (pmu->type < PERF_TYPE_MAX ||
		    !(perf->cpus[cpu].needs_rotation & sl_pmu_bit(pmu)))
			continue;
		rotate_rank(perf, cpu, pmu, CPU_FLEXIBLE);
		rotate_rank(perf, cpu, pmu, TASK_FLEXIBLE);
		evict(&perf->cpus[cpu], pmu, CPU_FLEXIBLE);
	}
}

void sl_perf_tick(struct sl_perf *perf, int cpu)
{
	struct cpu *state = &perf->cpus[cpu];
	const uint64_t now = sl_perf_now(perf, cpu);
	bool changed;

	sl_clocks_tick(perf, cpu);
	changed = run_pending_disables(state);
	if (now >= state->adjust_at) {
		state->adjust_at = (now / SL_TICK + 1) * SL_TICK;
		SL_PRESENT_EACH(event, state)
			sl_event_tick(event);
	}
	if (state->needs_rotation && now >= state->rotate_at) {
		state->rotate_at = now + SL_TICK;
		rotate(perf, cpu);
		changed = true;
	}
	if (changed)
		sl_cpu_schedule(perf, cpu);
	else
		sl_cpu_set_deadline(perf, cpu);
}
