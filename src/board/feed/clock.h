/*
 * The clock that a board is given. Board time is modelled, but the board must also know how long
 * threads have waited outside it, and when to stop waiting for a feed. It learns both only here.
 */
#ifndef SL_BOARD_FEED_CLOCK_H
#define SL_BOARD_FEED_CLOCK_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/bits.h"

struct sl_board_clock {
	/* In nanoseconds, on the scale of the timestamps in feeds. It never goes back. */
	uint64_t (*now)(void *context);
	/* Sleeps while the futex @word is @value. False if it timed out. */
	bool (*wait)(void *context, _Atomic uint32_t *word, uint32_t value, long nanoseconds);
	/* Whether the host is running a thread, or would if it had a core to spare. */
	bool (*is_runnable)(void *context, pid_t tid);
	void *context;
};

/* The host's monotonic clock, which is what the plugin dates its events by. */
extern const struct sl_board_clock sl_host_clock;

static inline uint64_t sl_board_clock_now(const struct sl_board_clock *clock)
{
	return clock->now(clock->context);
}

#endif
