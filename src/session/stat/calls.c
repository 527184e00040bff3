#include "session/stat/calls.h"

static enum sl_status check_target(const struct sl_target *target, struct sl_error *err)
{
	if (!sl_kernel_can(target->kernel, SL_CAN_NEST_TRIGGERS))
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"Linux's triggers cannot start and stop a counter, so --only needs a "
			"virtual board; add --board quad, or count inside the program with "
			"libsightline");
	if (target->cpu_wide)
		return sl_fail(err, SL_E_INVALID,
			       "--only follows the program's threads; leave out -a and -C");
	return SL_OK;
}

enum sl_status sl_counted_calls_add(struct sl_counted_calls *calls, const char *function,
				    struct sl_error *err)
{
	SL_TRY(check_target(calls->files.target, err));
	return sl_trigger_parse_calls(&calls->files, function, &calls->probes, err);
}

static enum sl_status open_member(struct sl_counted_calls *calls, struct sl_target *target,
				  const struct sl_event_spec *event, struct sl_perf_attr attr,
				  struct sl_error *err)
{
	const bool leads = !calls->handles.count;
	const struct sl_event_place place = { target->pid, -1,
					      leads ? SL_NO_EVENT : calls->handles.items[0] };

	if (!sl_vec_reserve(&calls->handles, calls->handles.count + 1))
		return sl_fail_memory(err);
	sl_target_prepare(target, leads, &attr);
	SL_TRY(sl_target_open(target, event, &attr, place,
			      &calls->handles.items[calls->handles.count], err));
	calls->handles.count++;
	return SL_OK;
}

/* The probes have a group of their own, so they never wait while counters take turns. */
enum sl_status sl_counted_calls_open(struct sl_counted_calls *calls, struct sl_target *target,
				     struct sl_error *err)
{
	const struct sl_perf_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					    .config = PERF_COUNT_SW_DUMMY,
					    .aux_action = SL_AUX_START_PAUSED };

	if (!calls->probes.count)
		return SL_OK;
	SL_TRY(sl_kernel_scope_triggers(target->kernel, SL_TRIGGERS_NESTED, err));
	SL_TRY(open_member(calls, target, &(struct sl_event_spec){ .name = "dummy" }, dummy, err));
	SL_VEC_EACH(probe, &calls->probes)
		SL_TRY(open_member(calls, target, probe, probe->forms.items[0].attr, err));
	return SL_OK;
}

enum sl_status sl_counted_calls_check(const struct sl_counted_calls *calls, const char *function,
				      struct sl_error *err)
{
	for (size_t i = 0; i < calls->probes.count; i++) {
		uint64_t hits = 0;
		size_t words;

		if (strcmp(calls->probes.items[i].name, function) == 0)
			SL_TRY(sl_kernel_read(calls->files.target->kernel,
					      calls->handles.items[i + 1], &hits, 1, &words, err));
		if (hits)
			return SL_OK;
	}
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"--only %s: the program never called it; if the compiler inlined it, mark it "
		"noinline",
		function);
}

void sl_counted_calls_free(struct sl_counted_calls *calls)
{
	while (calls->handles.count)
		sl_kernel_close(calls->files.target->kernel,
				calls->handles.items[--calls->handles.count]);
	sl_vec_free(&calls->handles);
	sl_events_free(&calls->probes);
	sl_program_files_free(&calls->files);
}
