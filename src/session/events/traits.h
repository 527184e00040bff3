/* What can be told about an event without opening it. */
#ifndef SL_SESSION_EVENTS_TRAITS_H
#define SL_SESSION_EVENTS_TRAITS_H

#include "arch/signals.h"
#include "session/events/events.h"

/* The index after the last event of the group that @leader leads. */
size_t sl_events_group_end(const sl_event_list *events, size_t leader);
/* The group's first event that is on a PMU of this kind, or NULL. */
const struct sl_event_spec *sl_events_group_find(const sl_event_list *events, size_t leader,
						 enum sl_pmu_kind kind);
/* NULL if the event is not for that PMU. */
const struct sl_event_form *sl_event_form_for(const struct sl_event_spec *event,
					      const struct sl_pmu_info *pmu);

/* Whether the PMU has the L2 PMU's rule: one event at a time in each column. */
bool sl_pmu_has_columns(const struct sl_pmu_info *pmu);
/* Whether it is an L2 event that counts for just the CPU on which it is opened. */
bool sl_event_has_origin(const struct sl_event_form *form);
/* The virtual board's table of what this form's PMU counts; NULL on real hardware. */
const struct sl_pmu_event *sl_event_table(const struct sl_event_form *form);
/* Its row there, or NULL. */
const struct sl_pmu_event *sl_event_row(const struct sl_event_form *form);
/* Whether its count comes from a model, and not from what ran or from real hardware. */
bool sl_event_is_modelled(const struct sl_pmus *pmus, const struct sl_event_form *form);
/* Whether it counts cycles, time, or anything else that only the timing model knows. */
bool sl_event_needs_timing(const struct sl_event_form *form);

/* The cluster's number, or on a machine that has no clusters, the package's. */
int sl_cpu_cluster(const struct sl_pmus *pmus, int cpu);

#endif
