/* Where each CPU's trace goes under Linux, and warnings of losses that Linux hides. */
#ifndef SL_SESSION_REACH_H
#define SL_SESSION_REACH_H

#include "session/trace_plan.h"

/* An event that follows a thread is accepted if just one CPU can trace it. */
void sl_reach_warn_of_blind_cpus(const struct sl_trace_plan *plan);
/* For several threads that ran on @cpus. */
void sl_reach_warn_of_sharing(const struct sl_trace_plan *plan, const struct sl_cpuset *cpus);

#endif
