#include "session/doctor/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "arch/spe_unit.h"
#include "session/doctor/trials.h"
#include "session/recorder/record_spe.h"
#include "session/stat/stat.h"
#include "session/trace/plan.h"

struct visit {
	struct sl_target target; /* It has no program, and its warnings become findings. */
	struct sl_verdict *verdict;
	bool out_of_memory;
};

SL_PRINTF(2, 3) static void find(struct visit *visit, const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	if (vasprintf(&text, format, values) < 0) {
		visit->out_of_memory = true;
	} else if (!sl_vec_push(&visit->verdict->findings, text)) {
		visit->out_of_memory = true;
		free(text);
	}
	va_end(values);
}

static void find_warning(void *visit, const char *message)
{
	find(visit, "%s", message);
}

/* Events that are refused alike, one after another, make one finding. */
static void check_events(struct visit *visit, const sl_event_list *events)
{
	struct sl_buffer names = { 0 };
	struct sl_error why = { 0 }, refusal;

	SL_VEC_EACH(event, events) {
		if (sl_event_try(&visit->target.pmus, event, &refusal) == SL_OK) {
			visit->verdict->available = true;
			continue;
		}
		if (names.size && strcmp(refusal.message, why.message) != 0) {
			find(visit, "%s: %s", sl_buffer_text(&names), why.message);
			sl_buffer_clear(&names);
		}
		why = refusal;
		sl_buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	}
	if (names.size)
		find(visit, "%s: %s", sl_buffer_text(&names), why.message);
	visit->out_of_memory |= names.failed;
	sl_buffer_free(&names);
}

static enum sl_status check_counting(struct visit *visit, struct sl_error *err)
{
	const struct sl_pmus *pmus = &visit->target.pmus;
	sl_event_list events = { 0 };
	enum sl_status status =
		sl_events_parse(pmus, sl_stat_default_events(pmus->kernel), &events, err);

	if (status == SL_OK)
		check_events(visit, &events);
	sl_events_free(&events);
	return status;
}

static enum sl_status check_recording(struct visit *visit, const struct sl_record_options *options,
				      struct sl_error *err)
{
	sl_event_list events = { 0 };
	enum sl_status status = sl_record_events(&visit->target, options, &events, err);

	if (status == SL_OK)
		check_events(visit, &events);
	sl_events_free(&events);
	return status;
}

static enum sl_status check_sampling(struct visit *visit, struct sl_error *err)
{
	return check_recording(visit, &(struct sl_record_options){ 0 }, err);
}

static enum sl_status check_branches(struct visit *visit, struct sl_error *err)
{
	const struct sl_record_options options = { .events = { &(const char *){ "cycles" }, 1, 1 },
						   .branches = true };

	return check_recording(visit, &options, err);
}

/* CPUs that fail alike, one after another, make one finding. */
struct failures {
	struct sl_cpuset cpus;
	struct sl_error why;
};

static void report_failures(struct visit *visit, struct failures *failures)
{
	struct sl_buffer cpus = { 0 };

	sl_cpuset_format(&failures->cpus, &cpus);
	if (cpus.size)
		find(visit, "CPU %s: %s", sl_buffer_text(&cpus), failures->why.message);
	sl_buffer_free(&cpus);
	failures->cpus = (struct sl_cpuset){ 0 };
}

static void check_aux_event(struct visit *visit, const struct sl_event_spec *event)
{
	const struct sl_pmus *pmus = &visit->target.pmus;
	const struct sl_aux_kind_recorder *kind = sl_aux_kind_of(event->forms.items[0].pmu);
	const struct sl_cpuset cpus = sl_aux_cpus(event);
	struct failures failures = { 0 };
	struct sl_error why;

	SL_CPUSET_EACH(cpu, &pmus->online) {
		if (!sl_cpuset_has(&cpus, cpu)) {
			sl_error_set(&why, SL_E_NOT_FOUND, 0, "%s",
				     kind->why_not_on_cpu(pmus->kernel));
		} else if (sl_try_aux_event(pmus, event, cpu, &why) == SL_OK) {
			visit->verdict->available = true;
			continue;
		}
		if (strcmp(why.message, failures.why.message) != 0)
			report_failures(visit, &failures);
		failures.why = why;
		sl_cpuset_add(&failures.cpus, cpu);
	}
	report_failures(visit, &failures);
}

static enum sl_status check_tracing(struct visit *visit, struct sl_error *err)
{
	const struct sl_trace_options defaults = { 0 };
	struct sl_trace_plan plan;
	enum sl_status status = sl_trace_plan_make(&plan, &visit->target, &defaults, err);

	if (status == SL_OK)
		check_aux_event(visit, plan.events.items);
	if (visit->verdict->available) {
		/* --only and the other triggers need this. */
		sl_trace_plan_attr(&plan, 0)->aux_action = SL_AUX_START_PAUSED;
		status = sl_event_try(&visit->target.pmus, plan.events.items, err);
	}
	sl_trace_plan_free(&plan);
	return status;
}

static enum sl_status check_spe(struct visit *visit, struct sl_error *err)
{
	const struct sl_record_options options = { .events = { &(const char *){ SL_SPE_PMU }, 1,
							       1 } };
	sl_event_list events = { 0 };
	enum sl_status status = sl_record_events(&visit->target, &options, &events, err);

	if (status == SL_OK)
		check_aux_event(visit, events.items);
	if (visit->verdict->available && !sl_spe_gives_physical_addresses(&visit->target.pmus))
		find(visit,
		     "it gives this user no physical addresses, so what processes share goes unseen; run as root");
	sl_events_free(&events);
	return status;
}

/* A check's own failure is a finding too. */
static enum sl_status (*const checks[SL_ABILITIES])(struct visit *, struct sl_error *) = {
	[SL_COUNTING] = check_counting,
	[SL_SAMPLING] = check_sampling,
	[SL_TRACING] = check_tracing,
	[SL_SAMPLING_SPE] = check_spe,
	[SL_SAMPLING_BRANCHES] = check_branches,
};

enum sl_status sl_checkup_run(struct sl_checkup *checkup, const struct sl_pmus *pmus,
			      struct sl_error *err)
{
	const struct sl_target_options options = { 0 };
	struct visit visit = {
		.target = { .options = &options, .kernel = pmus->kernel, .pmus = *pmus },
	};
	const struct sl_log log = { find_warning, &visit };
	struct sl_error refusal;
	bool runs = !sl_kernel_info(pmus->kernel)->modelled ||
		    sl_try_program(pmus->kernel, &refusal) == SL_OK;

	*checkup = (struct sl_checkup){ 0 };
	visit.target.log = &log;
	for (enum sl_ability ability = 0; ability < SL_ABILITIES; ability++) {
		visit.verdict = &checkup->verdicts[ability];
		if (runs && checks[ability](&visit, &refusal) == SL_OK)
			continue;
		visit.out_of_memory |= refusal.status == SL_E_MEMORY;
		find(&visit, "%s", refusal.message);
	}
	return visit.out_of_memory ? sl_fail_memory(err) : SL_OK;
}

void sl_checkup_free(struct sl_checkup *checkup)
{
	for (size_t i = 0; i < SL_ABILITIES; i++)
		sl_names_free(&checkup->verdicts[i].findings);
}
