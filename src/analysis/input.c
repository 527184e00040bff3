#include "analysis/input.h"

bool sl_selects_all(const struct sl_selection *selection)
{
	return !selection->pids.count && !selection->tids.count && !selection->from &&
	       !selection->until && sl_cpuset_next(&selection->cpus, -1) < 0;
}

enum sl_status sl_selection_check(const struct sl_selection *selection,
				  const struct sl_capture *capture, struct sl_error *err)
{
	if (capture->timed || (!selection->from && !selection->until))
		return SL_OK;
	return sl_fail(err, SL_E_INVALID, "%s records no times; leave out --time", capture->path);
}

static bool selects_thread(const struct sl_selection *selection, const struct sl_thread *thread)
{
	SL_VEC_EACH(pid, &selection->pids)
		if (thread && thread->process->pid == *pid)
			return true;
	SL_VEC_EACH(tid, &selection->tids)
		if (thread && thread->tid == *tid)
			return true;
	return !selection->pids.count && !selection->tids.count;
}

bool sl_selects(const struct sl_selection *selection, const struct sl_thread *thread, int32_t cpu,
		uint64_t time)
{
	return selects_thread(selection, thread) && time >= selection->from &&
	       (!selection->until || time < selection->until) &&
	       (sl_cpuset_has(&selection->cpus, cpu) || sl_cpuset_next(&selection->cpus, -1) < 0);
}

bool sl_names_event(const char *typed, const char *name)
{
	return !strncmp(name, typed, strlen(typed)) && strchr(":/", name[strlen(typed)]);
}
