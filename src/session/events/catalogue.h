/* The named events that a board or host can really count. */
#ifndef SL_SESSION_EVENTS_CATALOGUE_H
#define SL_SESSION_EVENTS_CATALOGUE_H

#include "session/events/events.h"

/* Valid during the call only. */
struct sl_catalogue_entry {
	const struct sl_event_name *event;
	const char *spelling;	 /* What to give to -e. */
	const char *description; /* May be NULL. */
	bool modelled;
	int column; /* Of the L2 PMU, or -1. */
};

typedef void sl_catalogue_visitor(void *context, const struct sl_catalogue_entry *entry);

/* As sl_events_each(), without the generic events that the kernel turns out to lack. */
enum sl_status sl_catalogue_each(const struct sl_pmus *pmus, sl_catalogue_visitor *visitor,
				 void *context, struct sl_error *err);

#endif
