/* Tasks: how they begin, move, exec and end, and what that does to their events. */
#include "perfcore/core.h"

#include <sys/mman.h>

void sl_task_free(struct sl_task *task)
{
	SL_MAP_EACH(entry, &task->groups) {
		event_list *groups = entry->pointer;

		if (groups)
			sl_vec_free(groups);
		free(groups);
	}
	if (task->process && --task->process->threads == 0) {
		sl_vec_free(&task->process->mappings);
		free(task->process);
	}
	sl_map_free(&task->groups);
	sl_vec_free(&task->ancestors);
	free(task);
}

static bool join_process(struct sl_task *task, const struct sl_task *parent)
{
	const bool is_thread = parent && parent->pid == task->pid;

	task->process = is_thread ? parent->process : calloc(1, sizeof(*task->process));
	if (!task->process)
		return false;
	task->process->threads++;
	if (!parent || is_thread)
		return true;
	/* A new process goes on from inside the same calls; a new thread starts afresh. */
	task->windows = parent->windows;
	SL_VEC_EACH(mapping, &parent->process->mappings)
		if (!sl_vec_push(&task->process->mappings, *mapping))
			return false;
	return true;
}

static bool descend_from(struct sl_task *task, const struct sl_task *parent)
{
	task->parent_pid = parent->pid;
	task->parent_tid = parent->tid;
	task->exec_serial = parent->exec_serial;
	SL_VEC_EACH(ancestor, &parent->ancestors)
		if (!sl_vec_push(&task->ancestors, *ancestor))
			return false;
	return !parent->has_own_events ||
	       sl_vec_push(&task->ancestors, (struct ancestor){ parent->serial, task->serial });
}

static bool index_by_tid(struct sl_perf *perf, struct sl_task *task)
{
	struct sl_map_entry *entry = sl_map_insert(&perf->tasks, task->tid);

	if (entry)
		entry->pointer = task;
	return entry;
}

static enum sl_status new_task(struct sl_perf *perf, const struct sl_task *parent, uint32_t pid,
			       uint32_t tid, struct sl_task **result, struct sl_error *err)
{
	struct sl_task *task;

	if (sl_map_find(&perf->tasks, tid))
		return sl_fail(err, SL_E_INVALID, "thread %u is already on the board", tid);
	task = malloc(sizeof(*task));
	if (!task)
		return sl_fail_memory(err);
	*task = (struct sl_task){
		.pid = pid, .tid = tid, .serial = ++perf->serial, .cpu = -1, .last_cpu = -1
	};
	if (!join_process(task, parent) || (parent && !descend_from(task, parent)) ||
	    !index_by_tid(perf, task)) {
		sl_task_free(task);
		return sl_fail_memory(err);
	}
	*result = task;
	return SL_OK;
}

enum sl_status sl_perf_spawn(struct sl_perf *perf, uint32_t pid, struct sl_task **task,
			     struct sl_error *err)
{
	return new_task(perf, NULL, pid, pid, task, err);
}

enum sl_status sl_perf_fork(struct sl_perf *perf, int cpu, uint32_t pid, uint32_t tid,
			    struct sl_task **child, struct sl_error *err)
{
	SL_TRY(new_task(perf, perf->cpus[cpu].task, pid, tid, child, err));
	sl_sideband_fork(perf, cpu, *child);
	return SL_OK;
}

static void count_in_kernel(struct sl_perf *perf, int cpu, enum perf_sw_ids what)
{
	sl_count_hit(perf, cpu, (struct hit){ &perf->software, what, .in_kernel = true });
}

static void switch_task(struct sl_perf *perf, int cpu, struct sl_task *next)
{
	struct cpu *state = &perf->cpus[cpu];
	const uint64_t now = sl_perf_now(perf, cpu);

	if (state->task) {
		state->task->runtime += now - state->task->switched_at;
		state->task->last_cpu = cpu;
		state->task->cpu = -1;
	}
	state->task = next;
	if (next) {
		next->cpu = cpu;
		next->switched_at = now;
	}
	sl_cpu_schedule(perf, cpu);
}

void sl_perf_switch(struct sl_perf *perf, int cpu, struct sl_task *next, bool preempted)
{
	struct cpu *state = &perf->cpus[cpu];
	const struct sl_task *previous = state->task;

	if (next == previous)
		return;
	if (!previous)
		sl_clocks_tick(perf, cpu);
	count_in_kernel(perf, cpu, PERF_COUNT_SW_CONTEXT_SWITCHES);
	sl_sideband_switch(perf, cpu, next,
			   PERF_RECORD_MISC_SWITCH_OUT |
				   (preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
	sl_cpu_sched_out_task(perf, cpu);
	switch_task(perf, cpu, next);
	for (size_t i = 0; i < perf->pmu_count; i++)
		if (perf->pmus[i]->ops->task_switched)
			perf->pmus[i]->ops->task_switched(perf->pmus[i], cpu);
	SL_VEC_EACH(leader, &state->cpu_wide)
		sl_trigger_follow(*leader, next);
	sl_sideband_switch(perf, cpu, previous, 0);
	if (next && next->last_cpu >= 0 && next->last_cpu != cpu)
		count_in_kernel(perf, cpu, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void enable_on_exec(const struct sl_task *task, struct event *leader)
{
	SL_MEMBER_EACH(member, leader)
		if (member->family->awaits_exec && task->exec_serial < member->base.id)
			sl_event_enable(member);
}

static void take_over_pid(struct sl_perf *perf, struct sl_task *task)
{
	if (sl_map_find(&perf->tasks, task->pid))
		return;
	/* The entry that this frees is room for the new one, so that cannot fail. */
	sl_map_remove(&perf->tasks, task->tid);
	task->tid = task->pid;
	index_by_tid(perf, task);
}

void sl_perf_exec(struct sl_perf *perf, int cpu, const char *comm)
{
	struct sl_task *task = perf->cpus[cpu].task;

	take_over_pid(perf, task);
	sl_filters_remap(perf, cpu, (struct sl_task_mapping){ .end = UINT64_MAX });
	/* No call that was open before the exec will return. */
	if (perf->trigger_scope == SL_TRIGGERS_NESTED)
		task->windows = 0;
	SL_MAP_EACH(entry, &task->groups)
		if (entry->pointer)
			SL_VEC_EACH(leader, (event_list *)entry->pointer)
				enable_on_exec(task, *leader);
	task->exec_serial = ++perf->serial;
	sl_cpu_schedule(perf, cpu);
	sl_trigger_follow_all(&perf->cpus[cpu]);
	sl_sideband_comm(perf, cpu, perf->cpus[cpu].task->tid, comm, PERF_RECORD_MISC_COMM_EXEC);
}

void sl_perf_comm(struct sl_perf *perf, int cpu, uint32_t tid, const char *comm)
{
	sl_sideband_comm(perf, cpu, tid, comm, 0);
}

void sl_perf_mmap(struct sl_perf *perf, int cpu, const struct sl_task_mapping *mapping,
		  uint32_t protection)
{
	struct sl_task_mapping code = *mapping;

	if (!(protection & PROT_EXEC))
		code.file = NULL;
	sl_filters_remap(perf, cpu, code);
	sl_sideband_mmap(perf, cpu, mapping, protection);
}

static void end_groups(event_list *groups)
{
	SL_VEC_EACH(leader, groups)
		sl_group_end(*leader);
	groups->count = 0;
}

/* Its trace is drained before the EXIT record, at which perf decodes it. */
void sl_perf_exit(struct sl_perf *perf, int cpu)
{
	struct sl_task *task = perf->cpus[cpu].task;

	sl_cpu_sched_out_task(perf, cpu);
	sl_sideband_exit(perf, cpu);
	SL_MAP_EACH(entry, &task->groups)
		if (entry->pointer)
			end_groups(entry->pointer);
	sl_cpu_schedule(perf, cpu);
	sl_perf_switch(perf, cpu, NULL, false);
	sl_map_remove(&perf->tasks, task->tid);
	sl_task_free(task);
}
