/* For --only: the probes that resume a thread's counters at a call, and pause them at its return.
 */
#ifndef SL_SESSION_STAT_CALLS_H
#define SL_SESSION_STAT_CALLS_H

#include "session/trace/triggers.h"

/* Set .files.target, and leave the rest zero. */
struct sl_counted_calls {
	struct sl_program_files files;
	sl_event_list probes; /* Each is named as the user named its function. */
	SL_VEC(int) handles;  /* Their leader's, and then one for each. */
};

/* Finds @function, or refuses if this run cannot count its calls. */
enum sl_status sl_counted_calls_add(struct sl_counted_calls *calls, const char *function,
				    struct sl_error *err);
/* After sl_target_start(), and before counters are opened paused. */
enum sl_status sl_counted_calls_open(struct sl_counted_calls *calls, struct sl_target *target,
				     struct sl_error *err);
/* After the run: fails unless @function was called, since counts of 0 would pass any limit. */
enum sl_status sl_counted_calls_check(const struct sl_counted_calls *calls, const char *function,
				      struct sl_error *err);
void sl_counted_calls_free(struct sl_counted_calls *calls);

#endif
