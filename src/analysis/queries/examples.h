/*
 * For every function at once: how its calls' weights are distributed, and its slowest call and a
 * typical one with all the calls inside them.
 *
 * It takes one pass. Callees end before their callers, so when a call turns out to be an example,
 * the calls inside it are among the latest that its thread ended, which a ring holds.
 */
#ifndef SL_ANALYSIS_QUERIES_EXAMPLES_H
#define SL_ANALYSIS_QUERIES_EXAMPLES_H

#include "analysis/queries/timeline.h"

#define SL_WEIGHT_BINS 192 /* Four for each power of two. The last takes all the rest. */
#define SL_CALL_RINGS  64

struct sl_example {
	struct sl_timeline_slice call;
	sl_slice_list inside; /* Empty if there was no room for them. */
};

/* Of one function's whole calls. */
struct sl_function_calls {
	uint64_t count, weight;
	struct sl_example slowest, typical;
	/* The bin of the median when it was last looked for, and how far the typical one is off. */
	uint32_t median, distance;
	uint64_t next_look; /* A count. */
	uint32_t first_bin, last_bin;
	uint64_t bins[SL_WEIGHT_BINS];
};

struct sl_call_ring {
	struct sl_timeline_slice *calls;
	uint64_t ended; /* How many have gone into it. */
};

struct sl_examples {
	struct sl_observer observer;
	SL_VEC(struct sl_function_calls *) by_function; /* NULL for one with no whole call. */
	size_t budget, held;				/* Of calls inside examples. */
	/* Once over the budget: the weight that a function needs for each such call. */
	uint64_t price;
	struct sl_call_ring rings[SL_CALL_RINGS]; /* A thread's number picks one. */
};

void sl_examples_init(struct sl_examples *examples, size_t budget);
/* Keeps to the budget, and appends the examples and the calls inside them to @calls. */
enum sl_status sl_examples_finish(struct sl_examples *examples, sl_slice_list *calls,
				  struct sl_error *err);
/* Accepts all zeroes. */
void sl_examples_free(struct sl_examples *examples);

#endif
