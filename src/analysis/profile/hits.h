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

#define SL_MAX_COLUMNS 8

/* The weights of a profile's first events, side by side. */
struct sl_columns {
	uint64_t weights[SL_MAX_COLUMNS];
	/* Only for hits: the samples that have a latency, its sum, and the part of that before
	 * issue. */
	uint64_t timed, latency, issue;
};

static inline void sl_columns_add(struct sl_columns *sum, const struct sl_columns *part)
{
	for (size_t i = 0; i < SL_MAX_COLUMNS; i++)
		sum->weights[i] = sl_weight_sum(sum->weights[i], part->weights[i]);
	sum->timed += part->timed;
	sum->latency = sl_weight_sum(sum->latency, part->latency);
	sum->issue += part->issue;
}

/* All zeroes is an empty set. */
struct sl_hits {
	SL_VEC(struct sl_hit) all;
	SL_VEC(struct sl_columns) columns; /* Indexed as those. Beyond its end they are zero. */
	bool exact;			   /* They come from a trace. */
	SL_VEC(struct sl_map) by_image;	   /* From an offset to its place in .all, plus one. */
};

/* False when memory runs out. */
bool sl_hits_add(struct sl_hits *hits, struct sl_hit hit);
/* The same, and adds @columns to the instruction's. */
bool sl_hits_add_columns(struct sl_hits *hits, struct sl_hit hit, const struct sl_columns *columns);
const struct sl_columns *sl_hits_columns_at(const struct sl_hits *hits, struct sl_image *image,
					    uint64_t offset);
/* Its counts are 0 if it never ran. */
struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset);
void sl_hits_free(struct sl_hits *hits);

#endif
