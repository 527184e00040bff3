/* What ran inside two calls that an earlier pass over the same trace found. */
#ifndef SL_ANALYSIS_QUERIES_CONTRAST_H
#define SL_ANALYSIS_QUERIES_CONTRAST_H

#include "analysis/stacks/observer.h"

enum sl_contrast_side {
	SL_TYPICAL,
	SL_SLOWEST,
	SL_SIDES
};

struct sl_difference {
	uint32_t function;
	uint64_t calls[SL_SIDES], self[SL_SIDES];
};

struct sl_contrast {
	struct sl_observer observer;
	struct sl_call calls[SL_SIDES];
	/* Once finished: those that differ, with the most extra in the slowest call first. */
	SL_VEC(struct sl_difference) differences;
};

void sl_contrast_init(struct sl_contrast *contrast, const struct sl_call *typical,
		      const struct sl_call *slowest);
void sl_contrast_finish(struct sl_contrast *contrast);
void sl_contrast_free(struct sl_contrast *contrast);

#endif
