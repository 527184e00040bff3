#include "analysis/input/input.h"

#include "image/reach.h"

bool sl_selects_all(const struct sl_selection *selection)
{
	return !selection->pids.count && !selection->tids.count && !selection->comms.count &&
	       !sl_selects_by_time(selection) && sl_cpuset_next(&selection->cpus, -1) < 0;
}

enum sl_status sl_selection_check(const struct sl_selection *selection,
				  const struct sl_capture *capture, struct sl_error *err)
{
	if (capture->stored && !sl_selects_all(selection))
		return sl_fail(
			err, SL_E_INVALID,
			"%s is a profile, which knows of no threads, CPUs or times; select when you make it",
			capture->path);
	if (capture->timed || !sl_selects_by_time(selection))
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

/* A kernel keeps only the start of a name. */
static bool selects_name(const struct sl_selection *selection, const struct sl_thread *thread)
{
	SL_VEC_EACH(name, &selection->comms)
		if (thread && strncmp(thread->name, *name, sizeof(thread->name) - 1) == 0)
			return true;
	return !selection->comms.count;
}

bool sl_selects(const struct sl_selection *selection, const struct sl_thread *thread, int32_t cpu,
		uint64_t time)
{
	return selects_thread(selection, thread) && selects_name(selection, thread) &&
	       time >= selection->from && (!selection->until || time < selection->until) &&
	       (sl_cpuset_has(&selection->cpus, cpu) || sl_cpuset_next(&selection->cpus, -1) < 0);
}

void sl_input_warn_of_withheld(const struct sl_input *input)
{
	sl_reach_warn(input->read.images, input->log);
}
