/* The perf core as a whole: its PMUs and its CPUs. */
#include "perfcore/core.h"

static enum sl_status publish_system(struct sl_perf *perf, struct sl_error *err)
{
	SL_TRY(sl_perf_publish_cpus(perf, SL_PERF_CPUS "/possible", &perf->online, err));
	SL_TRY(sl_perf_publish_cpus(perf, SL_PERF_CPUS "/present", &perf->online, err));
	SL_TRY(sl_perf_publish_cpus(perf, SL_PERF_CPUS "/online", &perf->online, err));
	SL_TRY(sl_perf_publish(perf, SL_PERF_SYSCTL "/perf_event_paranoid", err, "-1"));
	SL_TRY(sl_perf_publish(perf, SL_PERF_SYSCTL "/perf_event_max_stack", err, "%d",
			       SL_MAX_STACK));
	SL_TRY(sl_perf_limit_sample_rate(perf, INT32_MAX, err));
	SL_TRY(sl_software_register(perf, err));
	SL_TRY(sl_tracepoint_register(perf, err));
	return sl_uprobe_register(perf, err);
}

static enum sl_status add_cpus(struct sl_perf *perf, int count, struct sl_error *err)
{
	if (count < 1 || count > SL_MAX_CPUS)
		return sl_fail(err, SL_E_LIMIT, "a board cannot have %d CPUs; give it 1 to %d",
			       count, SL_MAX_CPUS);
	perf->cpus = calloc((size_t)count, sizeof(*perf->cpus));
	if (!perf->cpus)
		return sl_fail_memory(err);
	perf->cpu_count = count;
	for (int cpu = 0; cpu < count; cpu++) {
		perf->cpus[cpu].deadline = SL_NEVER;
		sl_cpuset_add(&perf->online, cpu);
	}
	return SL_OK;
}

enum sl_status sl_perf_new(int cpus, struct sl_perf_host *host, const struct sl_log *log,
			   struct sl_perf **perf, struct sl_error *err)
{
	struct sl_perf *new = calloc(1, sizeof(*new));
	enum sl_status status;

	if (!new)
		return sl_fail_memory(err);
	new->host = host;
	new->log = log;
	status = add_cpus(new, cpus, err);
	if (status == SL_OK)
		status = publish_system(new, err);
	if (status == SL_OK)
		*perf = new;
	else
		sl_perf_free(new);
	return status;
}

void sl_perf_free(struct sl_perf *perf)
{
	if (!perf)
		return;
	for (size_t handle = perf->handles.count; handle-- > 0;)
		sl_perf_close(perf, (int)handle);
	SL_MAP_EACH(entry, &perf->tasks)
		sl_task_free(entry->pointer);
	for (int cpu = 0; cpu < perf->cpu_count; cpu++) {
		sl_vec_free(&perf->cpus[cpu].own);
		sl_vec_free(&perf->cpus[cpu].present);
	}
	sl_perf_free_files(perf);
	sl_map_free(&perf->tasks);
	sl_vec_free(&perf->handles);
	sl_vec_free(&perf->probes);
	free(perf->cpus);
	free(perf);
}

enum sl_status sl_pmu_register_as(struct sl_perf *perf, struct sl_pmu *pmu, uint32_t type,
				  struct sl_error *err)
{
	if (perf->pmu_count == SL_MAX_PMUS)
		return sl_fail(err, SL_E_LIMIT, "a board may have at most %d PMUs", SL_MAX_PMUS);
	pmu->perf = perf;
	pmu->type = type;
	SL_TRY(sl_pmu_publish(pmu, "type", err, "%u", type));
	if (!(pmu->traits & (SL_PMU_SOFTWARE | SL_PMU_TRACE)))
		SL_TRY(sl_pmu_publish(pmu, "perf_event_mux_interval_ms", err, "%d",
				      (int)(SL_TICK / SL_MILLISECOND)));
	perf->pmus[perf->pmu_count++] = pmu;
	return SL_OK;
}

enum sl_status sl_pmu_register(struct sl_perf *perf, struct sl_pmu *pmu, struct sl_error *err)
{
	return sl_pmu_register_as(perf, pmu, PERF_TYPE_MAX + (uint32_t)perf->pmu_count, err);
}

uint64_t sl_pmu_bit(const struct sl_pmu *pmu)
{
	return SL_BIT64(pmu->type - PERF_TYPE_MAX);
}

static void move_group(struct sl_perf *perf, struct event *leader, int to)
{
	sl_group_take_off(leader);
	SL_MEMBER_EACH(member, leader) {
		sl_event_settle(member);
		member->base.cpu = to;
		member->home = &perf->cpus[to].own;
		sl_event_restamp(member);
	}
}

void sl_pmu_migrate(struct sl_pmu *pmu, int from, int to)
{
	struct sl_perf *perf = pmu->perf;
	event_list *old = &perf->cpus[from].own;

	for (size_t i = 0; from != to && i < old->count;) {
		struct event *leader = old->items[i];

		if (sl_group_hardware(leader) != pmu) {
			i++;
		} else if (sl_vec_push(&perf->cpus[to].own, leader)) {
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
static void end_own_groups(struct cpu *cpu)
{
	for (size_t i = cpu->own.count; i-- > 0;) {
		struct event *leader = cpu->own.items[i];
		const struct sl_pmu *pmu = sl_group_hardware(leader);

		sl_group_take_off(leader);
		if (!pmu || !(pmu->traits & SL_PMU_UNCORE)) {
			sl_vec_remove(&cpu->own, i);
			sl_group_end(leader);
		}
	}
}

/* While a unit is out of reach nothing is missed, so its waiting events' times stand still. */
static void each_own_event(struct cpu *cpu, void (*visit)(struct event *event))
{
	SL_VEC_EACH(leader, &cpu->own)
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
		each_own_event(&perf->cpus[cpu], sl_event_restamp);
		tell_drivers(perf, cpu, true);
	} else {
		tell_drivers(perf, cpu, false);
		end_own_groups(&perf->cpus[cpu]);
		each_own_event(&perf->cpus[cpu], sl_event_settle);
		sl_cpuset_remove(&perf->online, cpu);
	}
	sl_cpu_schedule(perf, cpu);
	if (sl_perf_publish_cpus(perf, SL_PERF_CPUS "/online", &perf->online, NULL) != SL_OK)
		sl_perf_out_of_memory(perf);
}

const struct sl_log *sl_perf_log(const struct sl_perf *perf)
{
	return perf->log;
}

const struct sl_cpuset *sl_perf_online(const struct sl_perf *perf)
{
	return &perf->online;
}

void sl_perf_wake(struct sl_perf *perf)
{
	perf->woken = true;
}

bool sl_perf_take_wakeup(struct sl_perf *perf)
{
	const bool woken = perf->woken;

	perf->woken = false;
	return woken;
}

bool sl_perf_wants_stacks(const struct sl_perf *perf)
{
	return perf->stack_samplers > 0;
}

void sl_perf_out_of_memory(struct sl_perf *perf)
{
	perf->starved = true;
}

enum sl_status sl_perf_check_memory(const struct sl_perf *perf, struct sl_error *err)
{
	return perf->starved ? sl_fail_memory(err) : SL_OK;
}
