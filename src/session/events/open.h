/*
 * Opening an event on any kernel. Every command, and doctor's trials, open events through here, so
 * what differs between kernels and PMUs is dealt with once.
 */
#ifndef SL_SESSION_EVENTS_OPEN_H
#define SL_SESSION_EVENTS_OPEN_H

#include "session/events/events.h"

/* Where an event is opened. Each member may be -1. */
struct sl_event_place {
	pid_t thread;
	int cpu;
	int leader;
};

/*
 * sl_kernel_open(), with a diagnosis in place of a bare errno; err->errnum is kept. On success
 * @attr is what the kernel took, which differs from what was asked for in these cases:
 *
 * - The kernel has no extended types, so a generic event reaches its PMU in another way.
 * - This user may watch only user code, and @event did not ask for more.
 * - The PMU cannot count in guests, and @event did not ask for that.
 */
enum sl_status sl_event_open(const struct sl_pmus *pmus, const struct sl_event_spec *event,
			     struct sl_perf_attr *attr, struct sl_event_place place, int *handle,
			     struct sl_error *err);

/* The place on @cpu that takes the least privilege: this thread, if the kernel runs it. */
struct sl_event_place sl_event_trial_place(const struct sl_pmus *pmus, int cpu);
/* Opens and closes @event on each of its PMUs, with a ring if it has a period. */
enum sl_status sl_event_try(const struct sl_pmus *pmus, const struct sl_event_spec *event,
			    struct sl_error *err);

static inline bool sl_is_denial(const struct sl_error *refusal)
{
	return refusal->errnum == EACCES || refusal->errnum == EPERM;
}

#endif
