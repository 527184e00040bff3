/* Creates and frees the perf core, and answers the board's questions about it. */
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
		sl_vec_free(&perf->cpus[cpu].cpu_wide);
		sl_vec_free(&perf->cpus[cpu].present);
	}
	sl_perf_free_files(perf);
	sl_map_free(&perf->tasks);
	sl_vec_free(&perf->handles);
	sl_vec_free(&perf->probes);
	free(perf->cpus);
	free(perf);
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

enum sl_status sl_perf_check_memory(const struct sl_perf *perf, struct sl_error *err)
{
	return perf->out_of_memory ? sl_fail_memory(err) : SL_OK;
}
