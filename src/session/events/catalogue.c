#include "session/events/catalogue.h"

#include <stdio.h>

#include "arch/l2_pmu.h"
#include "session/events/open.h"
#include "session/events/traits.h"

struct visit {
	const struct sl_pmus *pmus;
	sl_catalogue_visitor *call;
	void *context;
	struct sl_error shortage;
};

/* One that this user may not open may still be there, so only a clear refusal counts. */
static bool is_lacking(const struct sl_pmus *pmus, const struct sl_event_spec *event)
{
	struct sl_error refusal;

	return sl_event_try(pmus, event, &refusal) != SL_OK && !sl_is_denial(&refusal);
}

static void visit_parsed(const struct visit *visit, struct sl_catalogue_entry entry,
			 const struct sl_event_spec *event)
{
	const struct sl_event_form *form = &event->forms.items[0];
	const struct sl_pmu_event *row = sl_event_row(form);

	if (entry.event->kind != SL_EVENT_SYSFS && is_lacking(visit->pmus, event))
		return;
	entry.description = row ? row->description : NULL;
	entry.modelled = sl_event_is_modelled(visit->pmus, form);
	if (sl_pmu_has_columns(form->pmu) && form->attr.config != SL_L2_CYCLES)
		entry.column = (int)SL_GET(SL_L2_CONFIG_GROUP, form->attr.config);
	visit->call(visit->context, &entry);
}

static void visit_name(void *context, const struct sl_event_name *event)
{
	struct visit *visit = context;
	struct sl_catalogue_entry entry = { .event = event, .spelling = event->name, .column = -1 };
	sl_event_list parsed = { 0 };
	struct sl_error why = { 0 };
	char spelling[600];

	if (event->kind == SL_EVENT_SYSFS) {
		snprintf(spelling, sizeof(spelling), "%s/%s/", event->pmu->name, event->name);
		entry.spelling = spelling;
	}
	if (event->kind == SL_EVENT_VENDOR)
		entry.description = event->detail;
	/* There are thousands of these two kinds. Some of sysfs's do not parse without a value. */
	if (event->kind == SL_EVENT_VENDOR || event->kind == SL_EVENT_TRACEPOINT ||
	    sl_events_parse(visit->pmus, entry.spelling, &parsed, &why) != SL_OK)
		visit->call(visit->context, &entry);
	else
		visit_parsed(visit, entry, &parsed.items[0]);
	sl_pass_shortage(&why, &visit->shortage);
	sl_events_free(&parsed);
}

enum sl_status sl_catalogue_each(const struct sl_pmus *pmus, sl_catalogue_visitor *visitor,
				 void *context, struct sl_error *err)
{
	struct visit visit = { .pmus = pmus, .call = visitor, .context = context };

	SL_TRY(sl_events_each(pmus, visit_name, &visit, err));
	SL_TRY(sl_pass_shortage(&visit.shortage, err));
	return sl_kernel_check_shortage(pmus->kernel, err);
}
