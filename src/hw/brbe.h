/* A core's buffer of branch records: the latest taken branches, for its PMU's samples. */
#ifndef SL_HW_BRBE_H
#define SL_HW_BRBE_H

#include "arch/brbe.h"
#include "hw/model.h"
#include "timing/timeline.h"

#define SL_BRBE_WORDS 3

struct sl_brbe_record {
	uint64_t info, source, target;
};

struct sl_brbe {
	struct sl_model model;
	uint64_t state[SL_BRBE_WORDS];
	unsigned int size, count;
	struct sl_brbe_record records[SL_BRBE_MOST_RECORDS]; /* Newest first. */
	uint64_t cycles;				     /* Since that one. */
};

/* @brbe is all zeroes, and must not move afterwards. */
void sl_brbe_init(struct sl_brbe *brbe, unsigned int size);
/* Records the branches of a run at exception level @level. */
void sl_brbe_follow(struct sl_brbe *brbe, unsigned int level,
		    const struct sl_run_timeline *timeline);
/* An event counter has overflowed. */
void sl_brbe_freeze(struct sl_brbe *brbe);

#endif
