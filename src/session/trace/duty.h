/*
 * Tracing a share of a run, with one counter that resumes and one that pauses. Where the kernel
 * cannot pause a tracer, that strobes instead.
 */
#ifndef SL_SESSION_TRACE_DUTY_H
#define SL_SESSION_TRACE_DUTY_H

#include "session/target.h"

#define SL_LEAST_DUTY 0.001 /* Percent. */

struct sl_duty {
	uint64_t resume_period, pause_period;
};

/* The shortest period, in cycles or instructions, at which the kernel will not throttle. */
uint64_t sl_duty_shortest_period(struct sl_kernel *kernel);
/* Periods of @shortest or more that trace @share of a run, which is between 0 and 1. */
struct sl_duty sl_duty_choose(double share, uint64_t shortest);
/* The preset of the kernel's strobing whose share is nearest to @share, as a ratio. */
unsigned int sl_duty_choose_preset(double share);
double sl_duty_share_of_preset(unsigned int preset);
/* Warns of counters among @events that would be throttled, or whose windows would be empty. */
void sl_duty_check(const struct sl_target *target, const sl_event_list *events);

#endif
