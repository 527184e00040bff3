/* The host's clocks. */
#ifndef SL_BASE_CLOCK_H
#define SL_BASE_CLOCK_H

#include <time.h>

#include "base/parse.h"

static inline uint64_t sl_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * SL_SECOND + (uint64_t)time.tv_nsec;
}

/* In nanoseconds. */
static inline uint64_t sl_clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return sl_nanoseconds(now);
}

#endif
