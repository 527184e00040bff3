/*
 * Where a core's time went, as top-down analysis divides it.
 *
 * Hardware counts stalls where operations are dispatched. Here a delay that the front end causes is
 * first noted, and then charged as instructions retire late. The totals are the same, and a sample
 * of a stall lands on the instruction that waited. Lost time that nothing has claimed is the back
 * end's. Settling more often changes no total.
 */
#ifndef SL_TIMING_STALLS_H
#define SL_TIMING_STALLS_H

#include "timing/tally.h"

/* The pipeline's unit of time, fine enough for a pipe's or a slot's share of a cycle. */
#define SL_TICKS_PER_CYCLE 1024
typedef int64_t sl_ticks;

struct sl_stalls {
	sl_ticks front_end, wrong_path; /* All that was noted. */
	sl_ticks front_end_charged, wrong_path_charged, back_end, memory;
	sl_ticks lost; /* The sum of what was charged. Memory's is part of the back end's. */
};

/* Charges all that was @lost so far. Call it before noting more. Returns the back end's share. */
static inline sl_ticks sl_stalls_settle(struct sl_stalls *stalls, sl_ticks lost)
{
	const sl_ticks gap = lost - stalls->lost;
	const sl_ticks front = SL_MIN(gap, stalls->front_end - stalls->front_end_charged);
	const sl_ticks wrong = SL_MIN(gap - front, stalls->wrong_path - stalls->wrong_path_charged);

	stalls->lost = lost;
	stalls->front_end_charged += front;
	stalls->wrong_path_charged += wrong;
	stalls->back_end += gap - front - wrong;
	return gap - front - wrong;
}

/* Sets the signals of stalls in @totals, for a core that spent @useful on @operations. */
void sl_stalls_total(const struct sl_stalls *stalls, sl_ticks useful, uint64_t operations,
		     uint32_t slots, uint64_t totals[SL_SIGNALS]);
/* How long it takes at least until one of those signals reaches its limit; -1 if one has. */
sl_ticks sl_stalls_time_left(const struct sl_signal_tally *tally, uint32_t slots);

#endif
