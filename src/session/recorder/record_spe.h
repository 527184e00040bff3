/* SPE among the events of "record". */
#ifndef SL_SESSION_RECORDER_RECORD_SPE_H
#define SL_SESSION_RECORDER_RECORD_SPE_H

#include "session/recorder/record.h"

static inline bool sl_event_is_spe(const struct sl_event_spec *event)
{
	return sl_aux_kind_of(event->forms.items[0].pmu) == &sl_arm_spe_recorder;
}

/* sl_events_parse(), which also takes SPE's name without slashes, and says why it is missing. */
enum sl_status sl_record_parse_events(const struct sl_pmus *pmus, const char *text,
				      sl_event_list *events, struct sl_error *err);
/* They show what processes share, but need the right to profile the kernel. */
bool sl_spe_gives_physical_addresses(const struct sl_pmus *pmus);
/* With no event named: whether @options ask only for what SPE gives, as -d alone does on Arm. */
bool sl_record_is_all_spe(const struct sl_target *target, const struct sl_record_options *options);
/* Adds SPE if -d needs it. If SPE is among @events, puts it first, ready to open. */
enum sl_status sl_record_plan_spe(const struct sl_target *target,
				  const struct sl_record_options *options, sl_event_list *events,
				  struct sl_error *err);

#endif
