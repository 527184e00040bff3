/*
 * Puts the streams of a trace into one order of time. Each stream's ranges and events wait in its
 * lane until the next timestamp says when they ran, and until no other lane can have earlier ones.
 */
#ifndef SL_ANALYSIS_LANES_H
#define SL_ANALYSIS_LANES_H

#include "analysis/observer.h"

/* A stretch, or an event if it has no ranges. */
struct sl_lane_item {
	struct sl_stretch stretch; /* Its ranges are set only once it is taken. */
	struct sl_trace_event event;
	size_t first; /* Of its ranges, in the lane. */
};

/* All zeroes is an empty one. */
struct sl_lane {
	SL_VEC(struct sl_range) ranges;
	SL_VEC(struct sl_lane_item) items;
	size_t taken, timed; /* How many of the items have been taken, and have their times. */
	uint64_t clock;	     /* Where the timed items end. */
	double pace;	     /* Nanoseconds for each instruction, as last measured; or 0. */
	bool running;	     /* The clock has been set, and there has been no break since. */
	bool sealed;	     /* The next ranges start a stretch of their own. */
	size_t resumed;	     /* If not running: the first item after the last break. */
};

/* These two return false when memory runs out. */
bool sl_lane_add_ranges(struct sl_lane *lane, const struct sl_runner *runner,
			const struct sl_range *ranges, size_t count);
bool sl_lane_add_event(struct sl_lane *lane, const struct sl_runner *runner,
		       struct sl_trace_event event);
/* An unknown time passes here. */
void sl_lane_break(struct sl_lane *lane);

/* It is now @time: shares out the time since the last timestamp. The clock never goes back. */
void sl_lane_stamp(struct sl_lane *lane, uint64_t time);
/* Gives times to what waits for a timestamp that is not coming; none is before @earliest. */
void sl_lane_estimate(struct sl_lane *lane, uint64_t earliest);

/* The earliest that its untimed items can have started; UINT64_MAX if there are none. */
uint64_t sl_lane_horizon(const struct sl_lane *lane);
/* Takes the earliest timed item of all, unless it starts after @horizon. NULL if there is none. */
const struct sl_lane_item *sl_lanes_take(struct sl_lane *lanes, size_t count, uint64_t horizon);
/* Makes room by dropping the items that have been taken. */
void sl_lane_compact(struct sl_lane *lane);
void sl_lane_free(struct sl_lane *lane);

#endif
