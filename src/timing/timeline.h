/* When each part of a run ran. This is all that other rooms learn of cycles and time. */
#ifndef SL_TIMING_TIMELINE_H
#define SL_TIMING_TIMELINE_H

#include "arch/run.h"
#include "base/parse.h"

struct sl_run_timeline {
	const struct sl_run *run;
	uint64_t start, end; /* Board time, in nanoseconds. */
	uint64_t hertz;
	/* The cycles from the run's start to the start of each block, and then to its end. */
	uint32_t elapsed[SL_LONGEST_RUN + 1];
};

static inline uint64_t sl_run_timeline_cycles(const struct sl_run_timeline *timeline)
{
	return timeline->elapsed[timeline->run->count];
}

/* The cycles of @count blocks of the path, from the one at @index on. */
static inline uint64_t sl_run_timeline_cycles_of(const struct sl_run_timeline *timeline,
						 size_t index, size_t count)
{
	return timeline->elapsed[index + count] - timeline->elapsed[index];
}

/* The cycles that the block at @index takes in this run before its instruction @at. */
uint32_t sl_run_timeline_cycles_before(const struct sl_run_timeline *timeline, size_t index,
				       unsigned int at);

/* The board time at which @cycles of the run have passed. */
static inline uint64_t sl_run_timeline_time(const struct sl_run_timeline *timeline, uint64_t cycles)
{
	return timeline->start + cycles * SL_SECOND / timeline->hertz;
}

/* The rest is for this room. */

/* Fills in the cycles of @run, which is borrowed. */
void sl_run_timeline_price(struct sl_run_timeline *timeline, const struct sl_run *run);
/* Brings the cycles up to date after the run has been cut. */
void sl_run_timeline_trim(struct sl_run_timeline *timeline);
/* The index of the block during which @cycles have passed, or else of the last. */
size_t sl_run_timeline_find(const struct sl_run_timeline *timeline, uint64_t cycles);

#endif
