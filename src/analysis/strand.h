/* One thread's open calls, kept in step with its stack. Only the follower uses this. */
#ifndef SL_ANALYSIS_STRAND_H
#define SL_ANALYSIS_STRAND_H

#include "analysis/follower.h"

/* A call that is open. */
struct sl_strand_call {
	struct sl_bounds bounds;
	uint32_t node;
	bool entered; /* It was seen to start. */
	uint64_t position, start;
	struct sl_weight self; /* The node gets it when the call is over. */
};

struct sl_strand {
	struct sl_follower *follower;
	struct sl_runner runner;
	struct sl_callstack stack;
	/* One more than the stack has frames, or none if stopped. */
	SL_VEC(struct sl_strand_call) levels;
	uint32_t base; /* The node above the outermost level. */
	bool selected;

	struct sl_range last; /* The latest range. */
	uint64_t position;    /* Instructions so far. */
	uint64_t charged;     /* How many of those the levels have been given. */
	double time;	      /* At that point, from the follower's origin. */
	double pace;	      /* Nanoseconds for each instruction. */

	/* What has happened since the latest range. */
	struct sl_interlude {
		uint64_t next; /* Where the thread was to go on, or 0 if that is not known. */
		bool exception, system_call, untraced, unreadable, lost;
	} interlude;
};

static inline uint64_t sl_strand_time(const struct sl_strand *strand)
{
	/* A damaged capture's times can lie further apart than an integer can say. */
	int64_t elapsed = strand->time < (double)INT64_MAX ? (int64_t)strand->time : INT64_MAX;

	return strand->follower->origin + (uint64_t)elapsed;
}

/* NULL when memory runs out. */
struct sl_strand *sl_strand_new(struct sl_follower *follower);
void sl_strand_free(struct sl_strand *strand);

/* What holds @address in the thread's process now; all zeroes if nothing does. */
struct sl_mapping sl_strand_mapping(const struct sl_strand *strand, uint64_t address);
struct sl_bounds sl_strand_bounds(const struct sl_strand *strand, uint64_t address);

/* Opens a level for each frame of the stack, and one for @address. */
void sl_strand_start(struct sl_strand *strand, uint64_t address);
/* Ends every level. Harmless if there are none. */
void sl_strand_stop(struct sl_strand *strand);

/* Follows the end of the range @from to @target. */
void sl_strand_branch(struct sl_strand *strand, const struct sl_range *from, uint64_t target);
/* Brings the levels into line with a stack that has just had @change, and with @address. */
void sl_strand_arrive(struct sl_strand *strand, enum sl_stack_change change, uint64_t address);
/* The strand must have arrived at the first of the ranges. */
void sl_strand_run(struct sl_strand *strand, const struct sl_range *ranges, size_t count);

#endif
