/* Where each CPU's trace goes under Linux, and warnings of losses that Linux hides. */
#ifndef SL_SESSION_CORESIGHT_SINKS_H
#define SL_SESSION_CORESIGHT_SINKS_H

#include "session/target.h"

/* An event that follows a thread is accepted if just one CPU can trace it. */
struct sl_cpuset sl_sinks_blind_cpus(const struct sl_target *target,
				     const struct sl_event_form *form);
/* For several threads that ran on @cpus. */
void sl_sinks_warn_of_sharing(const struct sl_target *target, const struct sl_event_form *form,
			      const struct sl_cpuset *cpus);

#endif
