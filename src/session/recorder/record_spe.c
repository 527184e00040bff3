#include "session/recorder/record_spe.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/a64.h"
#include "arch/spe_unit.h"
#include "session/recorder/internal.h"

static bool has_spe(const struct sl_pmus *pmus)
{
	return sl_aux_kind_pmu(&sl_arm_spe_recorder, pmus) != NULL;
}

enum sl_status sl_record_parse_events(const struct sl_pmus *pmus, const char *text,
				      sl_event_list *events, struct sl_error *err)
{
	char event[64];

	if (strstr(text, SL_SPE_PMU) && !has_spe(pmus))
		return sl_arm_spe_recorder.explain_absence(pmus, err);
	if (!sl_pmu_name_fits(text, SL_SPE_PMU))
		return sl_events_parse(pmus, text, events, err);
	snprintf(event, sizeof(event), "%.60s//", text);
	return sl_events_parse(pmus, event, events, err);
}

bool sl_spe_gives_physical_addresses(const struct sl_pmus *pmus)
{
	sl_event_list trial = { 0 };
	const bool allowed =
		sl_events_parse(pmus, SL_SPE_PMU "/pa_enable=1/", &trial, NULL) == SL_OK &&
		sl_event_try(pmus, trial.items, NULL) == SL_OK;

	sl_events_free(&trial);
	return allowed;
}

static enum sl_status add_accesses(const struct sl_pmus *pmus,
				   const struct sl_record_options *options, sl_event_list *events,
				   struct sl_error *err)
{
	const char *filters = options->accesses == SL_A64_LOAD	  ? "load_filter=1"
			      : options->accesses == SL_A64_STORE ? "store_filter=1"
								  : "load_filter=1,store_filter=1";
	char latency[40] = "", event[128];

	if (options->min_latency)
		snprintf(latency, sizeof(latency), ",min_latency=%" PRIu64, options->min_latency);
	snprintf(event, sizeof(event), SL_SPE_PMU "/%s%s%s/", filters, latency,
		 sl_spe_gives_physical_addresses(pmus) ? ",pa_enable=1" : "");
	return sl_record_parse_events(pmus, event, events, err);
}

/* Arm's counters know nothing of data. Page faults do, and so do other machines' counters. */
static bool may_give_addresses(const struct sl_target *target, const sl_event_list *events)
{
	SL_VEC_EACH(event, events) {
		const struct sl_pmu_info *pmu = event->forms.items[0].pmu;

		if (pmu && pmu->kind != SL_PMU_KIND_CORE &&
		    !sl_is_clock(&event->forms.items[0].attr))
			return true;
	}
	return strcmp(sl_kernel_info(target->kernel)->machine, "aarch64") != 0;
}

bool sl_record_is_all_spe(const struct sl_target *target, const struct sl_record_options *options)
{
	return options->data && !may_give_addresses(target, &(sl_event_list){ 0 }) &&
	       !(options->branches || options->branch_filter || options->stacks ||
		 options->call_graph);
}

static enum sl_status check_options(const struct sl_record_options *options,
				    const sl_event_list *events, struct sl_error *err)
{
	if (events->items[0].forms.items[0].attr.freq || (options->frequency && events->count == 1))
		return sl_fail(err, SL_E_INVALID,
			       "SPE cannot keep to a frequency; give it a period with -c");
	if ((options->stacks || options->call_graph) && events->count == 1)
		return sl_fail(err, SL_E_INVALID,
			       "SPE's records have no call stacks; leave out -g, or add -e cycles "
			       "to have them in its samples");
	if (options->branch_filter && events->count == 1)
		return sl_fail(
			err, SL_E_INVALID,
			"SPE cannot tell kinds of branch apart; use its term branch_filter=1 in place of -j");
	return SL_OK;
}

enum sl_status sl_record_plan_spe(const struct sl_target *target,
				  const struct sl_record_options *options, sl_event_list *events,
				  struct sl_error *err)
{
	size_t named = 0, index = 0;

	if (options->accesses || (options->data && !may_give_addresses(target, events)))
		SL_TRY(add_accesses(&target->pmus, options, events, err));
	for (size_t i = 0; i < events->count; i++)
		if (sl_event_is_spe(&events->items[i]) && !named++)
			index = i;
	if (!named)
		return SL_OK;
	if (named > 1 || events->items[index].leader != index)
		return sl_fail(err, SL_E_INVALID,
			       "name " SL_SPE_PMU " once, and first in its group");
	sl_events_move_to_front(events, index);
	SL_TRY(check_options(options, events, err));
	SL_VEC_EACH(form, &events->items[0].forms) {
		if (!form->attr.sample_period)
			form->attr.sample_period = options->period;
		sl_arm_spe_recorder.set_defaults(target, &options->events, form);
	}
	return SL_OK;
}
