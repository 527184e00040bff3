#include "session/trace/plan.h"

#include <limits.h>
#include <stdio.h>

#include "session/events/names.h"
#include "session/trace/duty.h"
#include "session/trace/filters.h"
#include "session/trace/triggers.h"

#define USUAL_FREQUENCY 4000
#define TRIGGER_ACTIONS (SL_AUX_PAUSE | SL_AUX_RESUME)
/* A PMU with only cycles is an emulator's, whose interrupts can come milliseconds late. */
#define EMULATED_PERIOD UINT64_C(10000000)

/* A kind of trigger, and the option that asks for it. */
struct use {
	const char *option;
	uint32_t action; /* 0 for a snapshot. */
};

static const struct sl_aux_kind_recorder *aux_kind_at(const struct sl_trace_plan *plan,
						      size_t index)
{
	return sl_aux_kind_of(plan->events.items[index].forms.items[0].pmu);
}

static enum sl_status add_aux_event(struct sl_trace_plan *plan, const struct sl_pmu_info *pmu,
				    const char *modifiers, struct sl_error *err)
{
	char text[NAME_MAX + 8];

	snprintf(text, sizeof(text), "%s//%s", pmu->name, modifiers);
	return sl_events_parse(&plan->target->pmus, text, &plan->events, err);
}

/* An AUX event can be named without its slashes. */
static enum sl_status add_event(struct sl_trace_plan *plan, const char *text, struct sl_error *err)
{
	const struct sl_pmu_info *pmu = sl_pmus_named(&plan->target->pmus, text);

	return sl_aux_kind_of(pmu) ? add_aux_event(plan, pmu, "", err)
				   : sl_events_parse(&plan->target->pmus, text, &plan->events, err);
}

static enum sl_status parse_events(struct sl_trace_plan *plan, struct sl_error *err)
{
	const struct sl_pmu_info *usual;
	size_t named = 0, index;

	SL_TRY(sl_aux_default_pmu(&plan->target->pmus, &usual, err));
	SL_VEC_EACH(text, &plan->options->events)
		SL_TRY(add_event(plan, *text, err));
	index = plan->events.count;
	for (size_t i = 0; i < plan->events.count; i++) {
		named += aux_kind_at(plan, i) != NULL;
		index = aux_kind_at(plan, i) ? i : index;
	}
	if (!named)
		SL_TRY(add_aux_event(plan, usual, "u", err));
	plan->kind = aux_kind_at(plan, index);
	if (plan->kind->holds_samples)
		return sl_fail(err, SL_E_INVALID, "%s takes samples; use 'sightline record'",
			       plan->events.items[index].name);
	if (named > 1 || plan->events.items[index].leader != index)
		return sl_fail(err, SL_E_INVALID, "name %s once, and first in its group",
			       plan->kind->pmu_name);
	sl_events_move_to_front(&plan->events, index);
	return SL_OK;
}

static void keep_to_user_code(struct sl_event_spec *event)
{
	SL_VEC_EACH(form, &event->forms)
		if (!event->levels_given)
			form->attr.exclude_kernel = form->attr.exclude_hv = 1;
}

static enum sl_status choose_sink(struct sl_trace_plan *plan, struct sl_error *err)
{
	if (!plan->options->sink)
		return SL_OK;
	return sl_event_set_sink(sl_trace_plan_form(plan),
				 plan->options->sink + (plan->options->sink[0] == '@'), err);
}

static enum sl_status set_up_tracer(struct sl_trace_plan *plan, struct sl_error *err)
{
	keep_to_user_code(plan->events.items);
	plan->kind->set_defaults(plan->target, &plan->options->events, sl_trace_plan_form(plan));
	SL_TRY(choose_sink(plan, err));
	return sl_vec_push(&plan->roles, SL_ROLE_AUX) ? SL_OK : sl_fail_memory(err);
}

/* The other events sample as in perf, which also puts triggers into its group unasked. */
static enum sl_status set_up_others(struct sl_trace_plan *plan, struct sl_error *err)
{
	for (size_t i = 1; i < plan->events.count; i++) {
		struct sl_event_spec *event = &plan->events.items[i];
		bool counts = sl_trigger_is_counter(event);

		if (sl_trace_plan_attr(plan, i)->aux_action & TRIGGER_ACTIONS ||
		    plan->events.items[event->leader].leader == 0)
			event->leader = 0;
		SL_VEC_EACH(form, &event->forms) {
			if (!form->attr.sample_period) {
				form->attr.freq = counts;
				form->attr.sample_period = counts ? USUAL_FREQUENCY : 1;
			}
			if (form->attr.freq)
				form->attr.sample_type |= PERF_SAMPLE_PERIOD;
		}
		if (!sl_vec_push(&plan->roles, SL_ROLE_SAMPLES))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status add_filters(struct sl_trace_plan *plan, struct sl_error *err)
{
	const sl_texts *filters = &plan->options->filters;
	struct sl_buffer resolved = { 0 };
	enum sl_status status = SL_OK;

	for (size_t i = 0; i < filters->count && status == SL_OK; i++)
		status = sl_filters_resolve(&plan->files, filters->items[i], &resolved, err);
	plan->events.items[0].filter = resolved.data;
	if (status == SL_OK && plan->target->cpu_wide && strchr(sl_buffer_text(&resolved), '@'))
		status = sl_fail(
			err, SL_E_UNSUPPORTED,
			"a file is filtered in one process's addresses; leave out -a and -C");
	if (status == SL_OK)
		status = plan->kind->check_filters(sl_trace_plan_form(plan)->pmu,
						   sl_buffer_text(&resolved), err);
	if (status != SL_OK)
		sl_error_prefix(err, "--filter");
	return status;
}

static enum sl_status enlist(struct sl_trace_plan *plan, size_t index, struct use use,
			     struct sl_error *err)
{
	struct sl_event_spec *event = &plan->events.items[index];
	enum sl_event_role role = sl_trigger_is_counter(event) ? SL_ROLE_PACER : SL_ROLE_SILENT;

	if (use.action && plan->target->unbound && event->forms.count > 1)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"one group cannot count on several kinds of core; leave out --per-thread");
	if (use.action)
		event->leader = 0;
	if (role == SL_ROLE_PACER && sl_trace_plan_attr(plan, 0)->exclude_kernel &&
	    sl_trace_plan_attr(plan, index)->type != PERF_TYPE_SOFTWARE)
		keep_to_user_code(event);
	SL_VEC_EACH(form, &event->forms)
		form->attr.aux_action = use.action;
	return sl_vec_push(&plan->roles, use.action ? role : SL_ROLE_SNAPSHOT)
		       ? SL_OK
		       : sl_fail_memory(err);
}

static enum sl_status add_trigger(struct sl_trace_plan *plan, struct use use, const char *when,
				  struct sl_error *err)
{
	size_t first = plan->events.count;
	enum sl_status status = sl_trigger_parse(&plan->files, when, &plan->events, err);

	for (size_t i = first; i < plan->events.count && status == SL_OK; i++)
		status = enlist(plan, i, use, err);
	if (status != SL_OK)
		sl_error_prefix(err, "%s %s", use.option, when);
	return status;
}

static enum sl_status add_triggers(struct sl_trace_plan *plan, struct use use,
				   const sl_texts *whens, struct sl_error *err)
{
	SL_VEC_EACH(when, whens)
		SL_TRY(add_trigger(plan, use, *when, err));
	return SL_OK;
}

static enum sl_status add_only(struct sl_trace_plan *plan, const char *function,
			       struct sl_error *err)
{
	const size_t first = plan->events.count;

	SL_TRY(sl_trigger_parse_calls(&plan->files, function, &plan->events, err));
	for (size_t i = first; i < plan->events.count; i++)
		SL_TRY(enlist(plan, i,
			      (struct use){ "--only", sl_trace_plan_attr(plan, i)->aux_action },
			      err));
	return SL_OK;
}

static enum sl_status choose_duty_event(struct sl_trace_plan *plan, struct sl_error *err)
{
	const struct sl_pmus *pmus = &plan->target->pmus;
	sl_event_list events = { 0 };
	struct sl_error refusal;
	enum sl_status status = sl_events_parse(pmus, "instructions", &events, err);

	plan->duty_by_cycles = status == SL_OK &&
			       sl_event_try(pmus, events.items, &refusal) != SL_OK &&
			       refusal.errnum == ENOENT;
	sl_events_free(&events);
	return status;
}

static enum sl_status add_pacer(struct sl_trace_plan *plan, uint32_t action, uint64_t period,
				struct sl_error *err)
{
	char when[64];

	snprintf(when, sizeof(when), "%s/period=%llu/",
		 plan->duty_by_cycles ? "cycles" : "instructions", (unsigned long long)period);
	return add_trigger(plan, (struct use){ "--duty", action }, when, err);
}

/* Such a kernel, as Linux 6.12 is, refuses the event only if it asks to start paused. */
static bool cannot_pause(const struct sl_trace_plan *plan)
{
	struct sl_perf_attr *attr = sl_trace_plan_attr(plan, 0);
	const uint32_t asked = attr->aux_action;
	struct sl_error refusal;
	enum sl_status status;

	attr->aux_action = SL_AUX_START_PAUSED;
	status = sl_event_try(&plan->target->pmus, plan->events.items, &refusal);
	attr->aux_action = asked;
	return status != SL_OK && (refusal.errnum == EINVAL || refusal.errnum == EOPNOTSUPP) &&
	       sl_event_try(&plan->target->pmus, plan->events.items, &refusal) == SL_OK;
}

static enum sl_status add_strobe(struct sl_trace_plan *plan, struct sl_error *err)
{
	const unsigned int preset = sl_duty_choose_preset(plan->options->duty / 100);
	struct sl_event_form *form = sl_trace_plan_form(plan);

	plan->strobed_duty = 100 * sl_duty_share_of_preset(preset);
	SL_TRY(sl_pmu_set_term(form->pmu, "configid", SL_STROBE_ID, &form->attr, err));
	return sl_pmu_set_term(form->pmu, "preset", preset, &form->attr, err);
}

/* Counting instructions gives each the same chance to be in the profile. */
static enum sl_status add_duty(struct sl_trace_plan *plan, struct sl_error *err)
{
	double percent = plan->options->duty;
	struct sl_duty duty;
	uint64_t shortest;

	if (percent == 0 || percent > 100 - SL_LEAST_DUTY)
		return SL_OK;
	if (sl_trace_plan_strobes(plan))
		return sl_fail(err, SL_E_INVALID,
			       "--duty and " SL_STROBE_NAME
			       " each decide when to trace; choose one of them");
	if (plan->kind->can_strobe(sl_trace_plan_form(plan)->pmu) && cannot_pause(plan))
		return add_strobe(plan, err);
	SL_TRY(choose_duty_event(plan, err));
	shortest = sl_duty_shortest_period(plan->target->kernel);
	duty = sl_duty_choose(percent / 100,
			      plan->duty_by_cycles ? SL_MAX(shortest, EMULATED_PERIOD) : shortest);
	if (duty.resume_period > duty.pause_period)
		sl_trace_plan_attr(plan, 0)->aux_action |= SL_AUX_START_PAUSED;
	SL_TRY(add_pacer(plan, SL_AUX_RESUME, duty.resume_period, err));
	return add_pacer(plan, SL_AUX_PAUSE, duty.pause_period, err);
}

static bool ends_a_pause(const struct sl_trace_options *options, const char *resume)
{
	SL_VEC_EACH(pause, &options->pause_on)
		if (strncmp(resume, *pause, strlen(*pause)) == 0 &&
		    strcmp(resume + strlen(*pause), SL_ON_RETURN) == 0)
			return true;
	return false;
}

/* "--pause-on f --resume-on f:return" cuts f out of a trace that is otherwise running. */
static bool starts_paused(const struct sl_trace_options *options)
{
	SL_VEC_EACH(resume, &options->resume_on)
		if (!ends_a_pause(options, *resume))
			return true;
	return options->only.count;
}

static enum sl_status check_options(const struct sl_trace_options *options, struct sl_error *err)
{
	int kinds = (options->resume_on.count || options->pause_on.count) +
		    (options->only.count > 0) + (options->duty != 0);

	if (kinds > 1)
		return sl_fail(err, SL_E_INVALID,
			       "--only, --duty and --resume-on with --pause-on each decide when to "
			       "trace; choose one of them");
	if (options->duty != 0 && !(options->duty >= SL_LEAST_DUTY && options->duty <= 100))
		return sl_fail(err, SL_E_INVALID, "--duty must be between %g and 100 percent",
			       SL_LEAST_DUTY);
	return SL_OK;
}

enum sl_status sl_trace_plan_make(struct sl_trace_plan *plan, struct sl_target *target,
				  const struct sl_trace_options *options, struct sl_error *err)
{
	*plan = (struct sl_trace_plan){ .target = target,
					.options = options,
					.files.target = target };
	SL_TRY(check_options(options, err));
	SL_TRY(parse_events(plan, err));
	SL_TRY(set_up_tracer(plan, err));
	SL_TRY(set_up_others(plan, err));
	SL_TRY(add_filters(plan, err));
	SL_TRY(add_triggers(plan, (struct use){ "--resume-on", SL_AUX_RESUME }, &options->resume_on,
			    err));
	SL_TRY(add_triggers(plan, (struct use){ "--pause-on", SL_AUX_PAUSE }, &options->pause_on,
			    err));
	SL_TRY(add_triggers(plan, (struct use){ "--snapshot-on", 0 }, &options->snapshot_on, err));
	SL_VEC_EACH(function, &options->only)
		SL_TRY(add_only(plan, *function, err));
	if (starts_paused(options))
		sl_trace_plan_attr(plan, 0)->aux_action |= SL_AUX_START_PAUSED;
	return add_duty(plan, err);
}

void sl_trace_plan_free(struct sl_trace_plan *plan)
{
	sl_events_free(&plan->events);
	sl_vec_free(&plan->roles);
	sl_program_files_free(&plan->files);
}
