#include "session/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "session/cs_etm.h"
#include "session/trials.h"

#define TRIAL_PERIOD 1000000

struct visit {
	const struct sl_pmus *pmus;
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

static void check_events(struct visit *visit, uint64_t period)
{
	struct sl_perf_attr attr = { .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_CPU_CLOCK,
				     .sample_period = period };
	struct sl_error refusal;

	visit->verdict->available = sl_try_event(visit->pmus, attr, &refusal) == SL_OK;
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	if (!visit->verdict->available || sl_try_event(visit->pmus, attr, &refusal) != SL_OK)
		find(visit, "%s", refusal.message);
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

static void check_tracers(struct visit *visit, const struct sl_pmu_info *pmu)
{
	const struct sl_cpuset tracers = sl_cs_etm_tracers(pmu);
	struct failures failures = { 0 };
	struct sl_error why;

	SL_CPUSET_EACH(cpu, &visit->pmus->online) {
		if (!sl_cpuset_has(&tracers, cpu)) {
			sl_error_set(&why, SL_E_NOT_FOUND, 0, "%s",
				     sl_cs_etm_no_tracer(pmu->kernel));
		} else if (sl_try_tracer(visit->pmus, pmu, cpu, &why) == SL_OK) {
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

static void check_tracing(struct visit *visit)
{
	const struct sl_pmu_info *pmu;
	struct sl_error refusal;
	const char *why;

	if (sl_cs_etm_find(visit->pmus, &pmu, &refusal) != SL_OK) {
		find(visit, "%s", refusal.message);
		return;
	}
	check_tracers(visit, pmu);
	if (!visit->verdict->available)
		return;
	why = sl_cs_etm_want_context_ids(pmu, &(struct sl_perf_attr){ 0 });
	if (why)
		find(visit, SL_NO_CONTEXT_IDS, why);
	if (sl_try_event(
		    visit->pmus,
		    (struct sl_perf_attr){ .type = pmu->type, .aux_action = SL_AUX_START_PAUSED },
		    &refusal) != SL_OK)
		find(visit, "%s", refusal.message);
}

enum sl_status sl_checkup_run(struct sl_checkup *checkup, const struct sl_pmus *pmus,
			      struct sl_error *err)
{
	struct visit visit = { .pmus = pmus };
	struct sl_error refusal;
	bool runs = !sl_kernel_info(pmus->kernel)->modelled ||
		    sl_try_program(pmus->kernel, &refusal) == SL_OK;

	*checkup = (struct sl_checkup){ 0 };
	for (enum sl_ability ability = 0; ability < SL_ABILITIES; ability++) {
		visit.verdict = &checkup->verdicts[ability];
		if (!runs)
			find(&visit, "%s", refusal.message);
		else if (ability == SL_TRACING)
			check_tracing(&visit);
		else
			check_events(&visit, ability == SL_SAMPLING ? TRIAL_PERIOD : 0);
	}
	return visit.out_of_memory ? sl_fail_memory(err) : SL_OK;
}

void sl_checkup_free(struct sl_checkup *checkup)
{
	for (size_t i = 0; i < SL_ABILITIES; i++)
		sl_names_free(&checkup->verdicts[i].findings);
}
