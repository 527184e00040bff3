/* How often each signal was raised in one run, and how often it may be before the run must end. */
#ifndef SL_TIMING_TALLY_H
#define SL_TIMING_TALLY_H

#include "arch/signals.h"

struct sl_signal_tally {
	uint64_t counts[SL_SIGNALS];
	uint64_t wanted;  /* The signals that someone counts. Others may be left out. */
	uint64_t limited; /* Those that have a limit. */
	uint64_t limits[SL_SIGNALS];
	bool full; /* A limit has been reached. */
};

static inline void sl_signal_tally_add(struct sl_signal_tally *tally, enum sl_signal signal,
				       uint64_t times)
{
	tally->full |= tally->limits[signal] - tally->counts[signal] - 1 < times;
	tally->counts[signal] += times;
}

static inline void sl_signal_tally_raise(struct sl_signal_tally *tally, enum sl_signal signal)
{
	sl_signal_tally_add(tally, signal, 1);
}

/* Ends the run on the instruction that raises @signal for the @limit-th time, if not sooner. */
static inline void sl_signal_tally_limit(struct sl_signal_tally *tally, enum sl_signal signal,
					 uint64_t limit)
{
	if (!tally->limits[signal] || limit < tally->limits[signal])
		tally->limits[signal] = limit;
	tally->limited |= SL_BIT64(signal);
}

#endif
