/*
 * The call tree over time. The capture is cut into intervals, and each has a cell for every node
 * that gained weight in it, so the figures of any run of intervals are exact.
 *
 * Samples start with an interval each. A trace pays nothing for each call: at the end of an
 * interval, the tree is compared with what it was before. Whenever there are too many intervals
 * or cells, neighbours are joined.
 */
#ifndef SL_ANALYSIS_STACKS_INTERVALS_H
#define SL_ANALYSIS_STACKS_INTERVALS_H

#include "analysis/cursor/item.h"
#include "analysis/stacks/calltree.h"

struct sl_interval {
	uint64_t start, end; /* The time of its first item, and the end of its last. */
	size_t cells_end;    /* Its cells follow those of the one before, up to here. */
};

struct sl_interval_cell {
	uint32_t node;
	uint64_t weight; /* The node's own. */
	uint64_t count;	 /* Its calls that started, or its samples. */
};

/* Set the first two fields and leave the rest zero. */
struct sl_intervals {
	size_t most_traced, most_sampled; /* Intervals. If 0, all is in one. */
	SL_VEC(struct sl_interval) all;
	SL_VEC(struct sl_interval_cell) cells; /* Once finished, with the tree's final numbers. */

	struct sl_interval open;
	uint64_t filled, step; /* What the open one has, and is to have: weight, or samples. */
	SL_VEC(struct sl_interval_cell) seen; /* By node: what the cells add up to. */
	bool failed;
};

/* Before the ranges of @capture. */
void sl_intervals_begin_trace(struct sl_intervals *intervals, const struct sl_capture *capture);
/* Whether the open interval should end before the ranges of @item. */
bool sl_intervals_are_due(const struct sl_intervals *intervals, const struct sl_calltree *tree,
			  const struct sl_item *item);
/* Ends it. @tree must hold all the weight so far, also that of open calls. */
void sl_intervals_cut(struct sl_intervals *intervals, const struct sl_calltree *tree);
void sl_intervals_add_ranges(struct sl_intervals *intervals, const struct sl_item *item);
/* Samples must come in order of time. */
void sl_intervals_add_sample(struct sl_intervals *intervals, const struct sl_item *item,
			     uint32_t node);
/* Ends the last one, before the tree is finished. */
void sl_intervals_end(struct sl_intervals *intervals, const struct sl_calltree *tree, bool sampled);
/* After it is. */
enum sl_status sl_intervals_finish(struct sl_intervals *intervals, const struct sl_calltree *tree,
				   struct sl_error *err);
void sl_intervals_free(struct sl_intervals *intervals);

#endif
