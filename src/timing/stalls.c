#include "timing/stalls.h"

/* Each term of a total is rounded, so a total can be this far ahead of the time that has passed. */
#define ROUNDING 3
#define FAR_AWAY ((uint64_t)UINT32_MAX)

static uint64_t cycles_in(sl_ticks time)
{
	return (uint64_t)time / SL_TICKS_PER_CYCLE;
}

/* A core that is narrower than its slots leaves some empty even while it does useful work. */
void sl_stalls_total(const struct sl_stalls *stalls, sl_ticks useful, uint64_t operations,
		     uint32_t slots, uint64_t totals[SL_SIGNALS])
{
	const uint64_t front = cycles_in(stalls->front_end_charged * slots);
	const uint64_t back = cycles_in((stalls->back_end + useful) * slots) - operations;

	totals[SL_SIGNAL_STALL_FRONTEND] = cycles_in(stalls->front_end_charged);
	totals[SL_SIGNAL_STALL_BACKEND] = cycles_in(stalls->back_end);
	totals[SL_SIGNAL_STALL_MEMORY] = cycles_in(stalls->memory);
	totals[SL_SIGNAL_STALL] =
		totals[SL_SIGNAL_STALL_FRONTEND] + totals[SL_SIGNAL_STALL_BACKEND];
	totals[SL_SIGNAL_STALL_SLOT_FRONTEND] = front;
	totals[SL_SIGNAL_STALL_SLOT_BACKEND] = back;
	totals[SL_SIGNAL_STALL_SLOT] = front + back;
	totals[SL_SIGNAL_OPERATION] = operations;
	totals[SL_SIGNAL_OPERATION_BEGUN] =
		operations + cycles_in(stalls->wrong_path_charged * slots);
}

/* None of these signals is raised more than once for each slot. */
sl_ticks sl_stalls_time_left(const struct sl_signal_tally *tally, uint32_t slots)
{
	uint64_t least = FAR_AWAY;

	SL_BITS_EACH(signal, tally->limited & SL_SIGNALS_OF_STALLS) {
		if (tally->counts[signal] >= tally->limits[signal])
			return -1;
		least = SL_MIN(least, tally->limits[signal] - tally->counts[signal]);
	}
	return (sl_ticks)((least - SL_MIN(least, ROUNDING)) * SL_TICKS_PER_CYCLE / slots);
}
