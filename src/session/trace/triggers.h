/*
 * Moments in a run, as people name them, made into events:
 *
 *	FUNCTION[@FILE][:return]   syscall:NAME[:return]   signal:NAME   EVENT/period=N/
 */
#ifndef SL_SESSION_TRACE_TRIGGERS_H
#define SL_SESSION_TRACE_TRIGGERS_H

#include "session/trace/functions.h"

#define SL_ON_RETURN ":return"

/* Appends the events that overflow @when: one, or one per function of that name. */
enum sl_status sl_trigger_parse(struct sl_program_files *files, const char *when,
				sl_event_list *events, struct sl_error *err);
/* For --only: appends probes that resume at each call of @function, and pause at its return. */
enum sl_status sl_trigger_parse_calls(struct sl_program_files *files, const char *function,
				      sl_event_list *events, struct sl_error *err);
/* Whether it overflows after so many of something, and not each time that something happens. */
bool sl_trigger_is_counter(const struct sl_event_spec *event);

#endif
