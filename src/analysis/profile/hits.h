/* The cost of each instruction, and how often each branch was taken. */
#ifndef SL_ANALYSIS_PROFILE_HITS_H
#define SL_ANALYSIS_PROFILE_HITS_H

#include "analysis/input/weight.h"

struct sl_hit {
	struct sl_image *image;
	uint64_t offset;
	struct sl_cost cost;
	uint64_t runs, taken; /* From a trace. */
};

/* All zeroes is an empty set. */
struct sl_hits {
	SL_VEC(struct sl_hit) all;
	bool exact;			/* They come from a trace. */
	SL_VEC(struct sl_map) by_image; /* From an offset to its place in .all, plus one. */
};

/* False when memory runs out. */
bool sl_hits_add(struct sl_hits *hits, struct sl_hit hit);
/* Its counts are 0 if it never ran. */
struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset);
void sl_hits_free(struct sl_hits *hits);

#endif
