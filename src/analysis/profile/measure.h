/* One thing that was measured, traced instructions or a sampled event, and who had what share. */
#ifndef SL_ANALYSIS_PROFILE_MEASURE_H
#define SL_ANALYSIS_PROFILE_MEASURE_H

#include "analysis/cursor/item.h"
#include "analysis/input/weight.h"

enum sl_grouping {
	SL_BY_FUNCTION, /* By its number in the function table. */
	SL_BY_IMAGE,	/* By sl_image_slot(). */
	SL_BY_THREAD,	/* By its number in the thread table. */
	SL_BY_CPU,	/* By sl_cpu_slot(). */
	SL_GROUPINGS
};

struct sl_share {
	struct sl_cost self;
	uint64_t repeated;    /* Those of its own samples that another event has counted already. */
	uint64_t total;	      /* The weight with callees, if the measure has stacks. */
	uint64_t last_sample; /* The last in that total, from 1, so that recursion counts once. */
};

struct sl_measure {
	char *event; /* NULL for traced instructions. */
	struct sl_cost sum;
	bool has_stacks;
	bool modelled; /* Some of the event's counts are made up by a virtual board. */
	SL_VEC(struct sl_share) by[SL_GROUPINGS]; /* What lies beyond the end is zero. */
};

/* An index for tables by image: its own plus one, or 0 for NULL. */
static inline size_t sl_image_slot(const struct sl_image *image)
{
	return image ? (size_t)image->index + 1 : 0;
}

/* These return false when memory runs out. */
bool sl_measure_add(struct sl_measure *measure, enum sl_grouping by, size_t index,
		    struct sl_cost cost);
/* Adds to the sum and to every grouping, with @thread as the sample's thread. */
bool sl_measure_add_sample(struct sl_measure *measure, const struct sl_item *item, uint32_t thread);
/* Gives all of one share to another. */
bool sl_measure_move(struct sl_measure *measure, enum sl_grouping by, size_t from, size_t to);
void sl_measure_free(struct sl_measure *measure);

/* All zeroes if there is none. */
static inline struct sl_share sl_measure_get(const struct sl_measure *measure, enum sl_grouping by,
					     size_t index)
{
	return index < measure->by[by].count ? measure->by[by].items[index]
					     : (struct sl_share){ 0 };
}

#endif
