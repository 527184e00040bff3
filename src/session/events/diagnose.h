/* Why a kernel refused, and what to do about it. */
#ifndef SL_SESSION_EVENTS_DIAGNOSE_H
#define SL_SESSION_EVENTS_DIAGNOSE_H

#include "session/events/pmus.h"

/* Each rewrites @refusal's message if it can say more than the errno value does. */
void sl_diagnose_open(const struct sl_pmus *pmus, const struct sl_perf_attr *attr, pid_t thread,
		      struct sl_error *refusal);
void sl_diagnose_filter(const struct sl_perf_attr *attr, struct sl_error *refusal);
/* @size is that of all the rings together. @why_no_buffer is the AUX kind's; NULL for a data ring.
 */
void sl_diagnose_map(const struct sl_pmus *pmus, size_t size, const char *why_no_buffer,
		     struct sl_error *refusal);

#endif
