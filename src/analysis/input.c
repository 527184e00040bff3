#include "analysis/input.h"

#define STEPS_PER_CAPTURE 1000

struct turn {
	const struct sl_input *whole;
	size_t index;
};

static void scale_progress(void *context, uint64_t done, uint64_t total)
{
	const struct turn *turn = context;
	uint64_t steps = done < total ? done / (total / STEPS_PER_CAPTURE + 1) : STEPS_PER_CAPTURE;

	turn->whole->on_progress(turn->whole->progress_context,
				 turn->index * STEPS_PER_CAPTURE + steps,
				 turn->whole->count * STEPS_PER_CAPTURE);
}

enum sl_status sl_input_each(const struct sl_input *input, sl_capture_visitor *visit, void *user,
			     struct sl_error *err)
{
	struct turn turn = { input, 0 };
	struct sl_input part = *input;

	part.on_progress = input->on_progress ? scale_progress : NULL;
	part.progress_context = &turn;
	for (; turn.index < input->count; turn.index++) {
		struct sl_capture *capture;
		enum sl_status status;

		SL_TRY(sl_capture_open(input->paths[turn.index], &input->read, &capture, err));
		status = visit(user, capture, &part, err);
		sl_capture_close(capture);
		SL_TRY(status);
		if (part.on_progress)
			scale_progress(&turn, 1, 1);
	}
	return SL_OK;
}

bool sl_selects_all(const struct sl_selection *selection)
{
	return !selection->pids.count && !selection->tids.count && !selection->from &&
	       !selection->until && sl_cpuset_next(&selection->cpus, -1) < 0;
}

enum sl_status sl_selection_check(const struct sl_selection *selection,
				  const struct sl_capture *capture, struct sl_error *err)
{
	if (capture->stored && !sl_selects_all(selection))
		return sl_fail(
			err, SL_E_INVALID,
			"%s is a profile, which knows of no threads, CPUs or times; select when you make it",
			capture->path);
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
	size_t length = strlen(typed);

	return strncmp(name, typed, length) == 0 && (!name[length] || strchr(":/", name[length]));
}
