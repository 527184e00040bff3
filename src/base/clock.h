/* The host's clocks. */
#ifndef SL_BASE_CLOCK_H
#define SL_BASE_CLOCK_H

#include <time.h>

#include "base/parse.h"

/* In nanoseconds. */
static inline uint64_t sl_clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SL_SECOND + (uint64_t)now.tv_nsec;
}

#endif
