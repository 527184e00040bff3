/* From an event's name to its forms: the part of the event syntax that looks things up. */
#ifndef SL_SESSION_EVENTS_NAMES_H
#define SL_SESSION_EVENTS_NAMES_H

#include "session/events/events.h"

/* Whether @name is one of perf's own, such as cycles, task-clock, LLC-loads or r11. */
bool sl_generic_event(const char *name, struct sl_perf_attr *attr);
void sl_generic_events_each(sl_event_visitor *visit, void *context);
/* Finds the event in @pmu's events folder that counts what the generic event in @attr does. */
bool sl_generic_sysfs_event(const struct sl_pmu_info *pmu, const struct sl_perf_attr *attr,
			    struct sl_pmu_text *name);

/* Whether libpfm4 is installed, and knows @name as an event of this machine's cores. */
bool sl_vendor_event(const struct sl_pmus *pmus, const char *name, struct sl_perf_attr *attr);
void sl_vendor_events_each(const struct sl_pmus *pmus, sl_event_visitor *visit, void *context);

/* Applies "term=value,..." to one form of @event. */
enum sl_status sl_event_apply_terms(struct sl_event_spec *event, struct sl_event_form *form,
				    const char *terms, struct sl_error *err);

/* As the term @SINK does. A wrong name gets a list of the right ones. */
enum sl_status sl_event_set_sink(struct sl_event_form *form, const char *sink,
				 struct sl_error *err);

/* Says that there is no event called @name, and which may have been meant. */
enum sl_status sl_event_refuse_name(const struct sl_pmus *pmus, const char *name,
				    struct sl_error *err);

#endif
