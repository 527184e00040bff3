/* What becomes of events when a CPU goes offline or comes back. */
#include "perfcore/core.h"

static void move_group(struct sl_perf *perf, struct event *leader, int to)
{
	sl_group_sched_out(leader);
	SL_MEMBER_EACH(member, leader) {
		sl_event_update_times(member);
		member->base.cpu = to;
		member->group_list = &perf->cpus[to].cpu_wide;
		sl_event_restart_times(member);
	}
}

void sl_pmu_migrate(struct sl_pmu *pmu, int from, int to)
{
	struct sl_perf *perf = pmu->perf;
	event_list *old = &perf->cpus[from].cpu_wide;

	for (size_t i = 0; from != to && i < old->count;) {
		struct event *leader = old->items[i];

		if (sl_group_hardware(leader) != pmu) {
			i++;
		} else if (sl_vec_push(&perf->cpus[to].cpu_wide, leader)) {
			move_group(perf, leader, to);
			sl_vec_remove(old, i);
		} else {
			sl_perf_out_of_memory(perf);
			break;
		}
	}
	sl_cpu_schedule(perf, from);
	sl_cpu_schedule(perf, to);
}

/* An uncore group that its driver has not moved waits, for a CPU that can reach its unit. */
static void end_cpu_wide_groups(struct cpu *cpu)
{
	for (size_t i = cpu->cpu_wide.count; i-- > 0;) {
		struct event *leader = cpu->cpu_wide.items[i];
		const struct sl_pmu *pmu = sl_group_hardware(leader);

		sl_group_sched_out(leader);
		if (!pmu || !(pmu->traits & SL_PMU_UNCORE)) {
			sl_vec_remove(&cpu->cpu_wide, i);
			sl_group_end(leader);
		}
	}
}

/* The times of an uncore event stand still while its CPU is offline, as it misses nothing. */
static void each_cpu_wide_event(struct cpu *cpu, void (*visit)(struct event *event))
{
	SL_VEC_EACH(leader, &cpu->cpu_wide)
		SL_MEMBER_EACH(member, *leader)
			visit(member);
}

static void tell_drivers(struct sl_perf *perf, int cpu, bool online)
{
	for (size_t i = 0; i < perf->pmu_count; i++) {
		struct sl_pmu *pmu = perf->pmus[i];

		if (online && pmu->ops->cpu_online)
			pmu->ops->cpu_online(pmu, cpu);
		if (!online && pmu->ops->cpu_offline)
			pmu->ops->cpu_offline(pmu, cpu);
	}
}

void sl_perf_set_online(struct sl_perf *perf, int cpu, bool online)
{
	if (sl_cpuset_has(&perf->online, cpu) == online)
		return;
	if (online) {
		sl_cpuset_add(&perf->online, cpu);
		each_cpu_wide_event(&perf->cpus[cpu], sl_event_restart_times);
		tell_drivers(perf, cpu, true);
	} else {
		tell_drivers(perf, cpu, false);
		end_cpu_wide_groups(&perf->cpus[cpu]);
		each_cpu_wide_event(&perf->cpus[cpu], sl_event_update_times);
		sl_cpuset_remove(&perf->online, cpu);
	}
	sl_cpu_schedule(perf, cpu);
	if (sl_perf_publish_cpus(perf, SL_PERF_CPUS "/online", &perf->online, NULL) != SL_OK)
		sl_perf_out_of_memory(perf);
}
