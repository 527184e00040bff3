/* How long each call of the matching functions was. */
#ifndef SL_ANALYSIS_QUERIES_LENGTHS_H
#define SL_ANALYSIS_QUERIES_LENGTHS_H

#include "analysis/input/function_match.h"
#include "analysis/stacks/observer.h"

struct sl_length {
	uint64_t length, calls;
	struct sl_call first; /* The first call that was this long. */
};

/* A call's length includes its callees. */
struct sl_lengths {
	struct sl_observer observer;
	struct sl_function_match *match;
	bool by_time; /* Lengths are nanoseconds, not instructions. */

	SL_VEC(struct sl_length) distinct; /* Once finished, ascending. */
	uint64_t calls;
	uint64_t partial; /* Other calls, of which only a part was seen. */
	struct sl_map by_length;
};

void sl_lengths_init(struct sl_lengths *lengths, struct sl_function_match *match, bool by_time);
void sl_lengths_finish(struct sl_lengths *lengths);
/* The least length that @permille thousandths of the calls do not exceed. There must be calls. */
const struct sl_length *sl_lengths_rank(const struct sl_lengths *lengths, unsigned int permille);
void sl_lengths_free(struct sl_lengths *lengths);

#endif
