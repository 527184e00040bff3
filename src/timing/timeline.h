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
	/* The indexes of the blocks whose branches were mispredicted, in order. */
	uint16_t mispredictions[SL_LONGEST_RUN];
	size_t misprediction_count;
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

/* The share of the block at @index that comes before its instruction @at, as if each cost the same.
 */
static inline uint64_t sl_run_timeline_cycles_before(const struct sl_run_timeline *timeline,
						     size_t index, unsigned int at)
{
	const unsigned int from = sl_run_from(timeline->run, index);

	return sl_run_timeline_cycles_of(timeline, index, 1) * (at - from) /
	       (sl_run_to(timeline->run, index) - from);
}

/* The board time at which @cycles of the run have passed. */
static inline uint64_t sl_run_timeline_time(const struct sl_run_timeline *timeline, uint64_t cycles)
{
	return timeline->start + cycles * SL_SECOND / timeline->hertz;
}

#endif
