#include "session/trace/run.h"

#include <stdio.h>

#include "base/parse.h"
#include "capture/kcore.h"
#include "capture/perf/write.h"
#include "session/trace/duty.h"

/* A core fills the default buffer in some tens of milliseconds. */
#define USUAL_DRAIN_INTERVAL (10 * SL_MILLISECOND)

static bool is_linux(const struct sl_trace_plan *plan)
{
	return !sl_kernel_info(plan->target->kernel)->modelled;
}

/* A kernel that does not drain on request drains when a thread is switched out, or on our timer. */
static enum sl_status choose_drain(const struct sl_trace_plan *plan,
				   struct sl_recorder_options *recording, struct sl_error *err)
{
	const char *drain = plan->options->drain ? plan->options->drain : "auto";
	const struct sl_target *target = plan->target;
	bool automatic = strcmp(drain, "auto") == 0;
	uint64_t interval = 0;

	if (!automatic && strcmp(drain, "switch") != 0 &&
	    (sl_parse_time(drain, &interval, NULL) != SL_OK || !interval))
		return sl_fail(err, SL_E_INVALID,
			       "--drain takes auto, switch or a time such as 5ms, and not '%s'",
			       drain);
	if (sl_kernel_can(target->kernel, SL_CAN_DRAIN_LOSSLESSLY))
		return sl_kernel_set_option(target->kernel, "drain", drain, err);
	if (recording->snapshot)
		return SL_OK;
	recording->drain_interval = automatic ? USUAL_DRAIN_INTERVAL : interval;
	recording->drain_all = interval && !target->unbound;
	return SL_OK;
}

static enum sl_status scope_triggers(const struct sl_trace_plan *plan, struct sl_error *err)
{
	const struct sl_target *target = plan->target;
	bool nested = plan->options->only.count;

	if (sl_kernel_can(target->kernel, SL_CAN_NEST_TRIGGERS))
		return sl_kernel_scope_triggers(
			target->kernel, nested ? SL_TRIGGERS_NESTED : SL_TRIGGERS_PER_THREAD, err);
	return SL_OK;
}

static bool has_windows(const struct sl_trace_options *options)
{
	return options->only.count || options->resume_on.count || options->pause_on.count;
}

static enum sl_status admit_blind_cpus(const struct sl_trace_plan *plan,
				       struct sl_recorder *recorder, struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	struct sl_cpuset cpus;

	if (!plan->kind->blind_cpus)
		return SL_OK;
	cpus = plan->kind->blind_cpus(plan->target, sl_trace_plan_form(plan));
	sl_cpuset_format(&cpus, &list);
	if (list.size)
		sl_warn(plan->target->log,
			"CPU %s is not traced: it cannot reach the sink, or one of its kind (see "
			"'sightline topology'); keep the program off it with taskset",
			list.data);
	sl_buffer_free(&list);
	return sl_recorder_state_cpus(recorder, SL_FACT_UNTRACED_CPUS, &cpus, err);
}

/* Said only once all is open, so that a refusal stands alone. */
static void warn_ahead(const struct sl_trace_plan *plan,
		       const struct sl_recorder_options *recording)
{
	const struct sl_target *target = plan->target;

	if (recording->drain_all)
		sl_warn(target->log,
			"each timed drain stops the tracers for a moment, and what runs "
			"then is not traced; --per-thread avoids that");
	else if (recording->drain_interval)
		sl_warn(target->log,
			"real hardware does not wait for a full sink, so trace can be lost; "
			"the report says if one filled");
	if (plan->options->only.count && !sl_kernel_can(target->kernel, SL_CAN_NEST_TRIGGERS))
		sl_warn(target->log,
			"this kernel's triggers do not nest, so --only pauses at the first "
			"return of a function that recurses");
	if (is_linux(plan) && !target->unbound && !target->cpu_wide && has_windows(plan->options))
		sl_warn(target->log,
			"Linux pauses and resumes a thread's trace on one CPU only, so windows go "
			"wrong if it moves; --per-thread or taskset avoids that");
	if (plan->duty_by_cycles)
		sl_warn(target->log, "this machine cannot count instructions, so --duty shares out "
				     "cycles, in long windows; the share is rough");
	if (plan->strobed_duty != 0)
		sl_warn(target->log,
			"the tracers cannot be paused here, so --duty strobes them: %.3g%% of the "
			"cycles are traced, the nearest share that the kernel offers",
			plan->strobed_duty);
	sl_duty_check(target, &plan->events);
}

static enum sl_status state_facts(const struct sl_trace_plan *plan, struct sl_recorder *recorder,
				  struct sl_error *err)
{
	const struct sl_trace_options *options = plan->options;
	const struct {
		const char *name;
		const sl_texts *values;
	} lists[] = {
		{ SL_FACT_FILTER, &options->filters },
		{ SL_FACT_RESUME_ON, &options->resume_on },
		{ SL_FACT_PAUSE_ON, &options->pause_on },
		{ SL_FACT_ONLY, &options->only },
		{ SL_FACT_SNAPSHOT_ON, &options->snapshot_on },
	};
	char duty[32];

	for (size_t i = 0; i < SL_COUNT(lists); i++)
		SL_VEC_EACH(value, lists[i].values)
			SL_TRY(sl_recorder_state(recorder, lists[i].name, *value, err));
	if (plan->strobed_duty != 0)
		snprintf(duty, sizeof(duty), "%.3g", plan->strobed_duty);
	else
		snprintf(duty, sizeof(duty), "%g", options->duty);
	return options->duty != 0 ? sl_recorder_state(recorder, SL_FACT_DUTY, duty, err) : SL_OK;
}

/* Events of one name come from one trigger, which has fired if any of them has. */
static uint64_t count_trigger(const struct sl_trace_plan *plan, struct sl_recorder *recorder,
			      size_t *index)
{
	const char *name = plan->events.items[*index].name;
	uint64_t overflows = 0;

	for (; *index < plan->events.count && strcmp(plan->events.items[*index].name, name) == 0;
	     ++*index)
		overflows += sl_recorder_count(recorder, *index) /
			     sl_trace_plan_attr(plan, *index)->sample_period;
	return overflows;
}

static void warn_of_idle_triggers(const struct sl_trace_plan *plan, struct sl_recorder *recorder)
{
	for (size_t index = 1; index < plan->events.count;) {
		const size_t first = index;
		const char *name = plan->events.items[first].name;

		if (count_trigger(plan, recorder, &index) || sl_trace_plan_attr(plan, first)->freq)
			continue;
		if (sl_trace_plan_attr(plan, first)->aux_action & SL_AUX_RESUME)
			sl_warn(plan->target->log,
				"%s was never reached, so it never resumed the trace", name);
		else if (plan->roles.items[first] == SL_ROLE_SNAPSHOT)
			sl_warn(plan->target->log,
				"%s was never reached, so the snapshot is of the end", name);
	}
}

static void sum_up(const struct sl_trace_plan *plan, struct sl_recorder *recorder,
		   struct sl_trace_result *result)
{
	for (size_t i = 0; i < plan->roles.count; i++)
		result->paced |= plan->roles.items[i] == SL_ROLE_PACER;
	if (!sl_kernel_instructions(plan->target->kernel, &result->instructions) && result->paced &&
	    plan->options->duty != 0 && !plan->duty_by_cycles)
		result->instructions = sl_recorder_count(recorder, plan->events.count - 1);
	warn_of_idle_triggers(plan, recorder);
	if (result->totals.several_threads && plan->kind->warn_of_threads)
		plan->kind->warn_of_threads(plan->target, sl_trace_plan_form(plan),
					    &result->totals.started);
}

/*
 * The kernel patches itself, so the file that it was loaded from is not what ran. Nor is its code
 * once the events have been closed, when it takes perf's hooks out of the scheduler.
 */
static void save_kernel(const struct sl_trace_plan *plan, const char *capture)
{
	struct sl_error failure;

	if (sl_trace_plan_attr(plan, 0)->exclude_kernel)
		return;
	if (!is_linux(plan))
		sl_warn(plan->target->log,
			"a virtual board runs no kernel code, so none was traced; "
			"'sightline vm' boots a real kernel");
	else if (sl_kcore_save(capture, "/proc", &failure) != SL_OK)
		sl_warn(plan->target->log, "the kernel's code was not saved: %s", failure.message);
}

/* Linux throttles a counter's whole group, and may never get the tracer going again. */
static enum sl_status check_pace(const struct sl_trace_plan *plan,
				 const struct sl_trace_result *result, struct sl_error *err)
{
	struct sl_kernel *kernel = plan->target->kernel;
	uint64_t rate = 0;

	if (!result->paced || !result->totals.throttles || !is_linux(plan))
		return SL_OK;
	sl_kernel_view_number(kernel, &rate, NULL, SL_PERF_SYSCTL "/perf_event_max_sample_rate");
	return sl_fail(
		err, SL_E_LIMIT,
		"the kernel throttled the counters, which stops the tracer, so the capture is "
		"incomplete (perf_event_max_sample_rate is now %llu); %s, or first 'sudo sysctl "
		"kernel.perf_cpu_time_max_percent=0'",
		(unsigned long long)rate,
		plan->options->duty != 0 ? "run again, for windows that suit that rate"
					 : "use longer periods");
}

/* Whether a thread may run untraced, and then be traced again. */
static bool may_miss_calls(const struct sl_trace_plan *plan, bool snapshot)
{
	const struct sl_target *target = plan->target;
	const char *drain = plan->options->drain;

	for (size_t i = 0; i < plan->events.count; i++)
		if (sl_trace_plan_attr(plan, i)->aux_action)
			return true;
	return snapshot || sl_trace_plan_strobes(plan) || plan->options->filters.count ||
	       (drain && strcmp(drain, "auto") != 0) ||
	       sl_cpuset_count(&target->cpus) < sl_cpuset_count(&target->pmus.present);
}

static enum sl_status plan_recording(struct sl_trace_run *run, struct sl_error *err)
{
	const struct sl_trace_plan *plan = &run->plan;
	const struct sl_trace_options *options = plan->options;

	run->recording = (struct sl_recorder_options){
		.output = options->output ? options->output : SL_DEFAULT_CAPTURE,
		.new_writer = sl_perf_writer_new,
		.sizes = options->sizes,
		.events = &plan->events,
		.roles = plan->roles.items,
		.switches = true,
		.code = true,
		.snapshot = options->snapshot || options->snapshot_on.count,
	};
	run->recording.callers = may_miss_calls(plan, run->recording.snapshot);
	SL_TRY(choose_drain(plan, &run->recording, err));
	return scope_triggers(plan, err);
}

enum sl_status sl_trace_start(struct sl_trace_run *run, struct sl_target *target,
			      const struct sl_trace_options *options, struct sl_error *err)
{
	*run = (struct sl_trace_run){ 0 };
	SL_TRY(sl_trace_plan_make(&run->plan, target, options, err));
	SL_TRY(plan_recording(run, err));
	SL_TRY(sl_target_start(target, err));
	SL_TRY(sl_recorder_new(target, &run->recording, &run->recorder, err));
	SL_TRY(admit_blind_cpus(&run->plan, run->recorder, err));
	warn_ahead(&run->plan, &run->recording);
	SL_TRY(state_facts(&run->plan, run->recorder, err));
	SL_TRY(sl_recorder_describe_aux(run->recorder, err));
	return sl_recorder_start(run->recorder, err);
}

enum sl_status sl_trace_step(struct sl_trace_run *run, struct sl_error *err)
{
	const struct sl_trace_plan *plan = &run->plan;
	struct sl_trace_result *result = &run->result;
	enum sl_status status = sl_recorder_step(run->recorder, &run->ended, err);

	if (status == SL_OK && !run->ended)
		return SL_OK;
	run->ended = true;
	SL_TRY(sl_recorder_finish(run->recorder, status, &result->totals, err));
	sum_up(plan, run->recorder, result);
	save_kernel(plan, run->recording.output);
	if (result->totals.losses && !result->totals.aux_bytes)
		return plan->kind->explain_silence(plan->events.items, err);
	return check_pace(plan, result, err);
}

void sl_trace_run_free(struct sl_trace_run *run)
{
	sl_recorder_free(run->recorder);
	sl_trace_plan_free(&run->plan);
}

enum sl_status sl_trace(struct sl_target *target, const struct sl_trace_options *options,
			struct sl_trace_result *result, struct sl_error *err)
{
	struct sl_trace_run run;
	enum sl_status status = sl_trace_start(&run, target, options, err);

	while (status == SL_OK && !run.ended)
		status = sl_trace_step(&run, err);
	*result = run.result;
	sl_trace_run_free(&run);
	return status;
}
