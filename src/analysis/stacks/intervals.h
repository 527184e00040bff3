/*
 * The call tree over time. The capture is cut into intervals, and each has a cell for every node
 * that gained weight in it, so the figures of any run of intervals are exact.
 *
 * Samples start with an interval each. A trace pays nothing for each call: at a cut, the tree is
 * compared with what it was before. CPUs can be out of step at that moment, so each thread has
 * intervals of its own. Whenever there are too many cuts or cells, every other cut is undone.
 */
#ifndef SL_ANALYSIS_STACKS_INTERVALS_H
#define SL_ANALYSIS_STACKS_INTERVALS_H

#include "analysis/cursor/item.h"
#include "analysis/stacks/calltree.h"

struct sl_interval {
	uint64_t start, end; /* The time of its first item, and the end of its last. */
	size_t cut;	     /* The number of the one that ended it. */
	size_t cells_end;    /* Its cells follow those of the one before, up to here. */
};

struct sl_interval_cell {
	uint32_t node;
	uint64_t weight; /* The node's own. */
	uint64_t count;	 /* Its calls that started, or its samples. */
};

/* The intervals of one thread of a trace, or of all samples. */
struct sl_interval_series {
	SL_VEC(struct sl_interval) all;
	SL_VEC(struct sl_interval_cell) cells; /* Once finished, with the tree's final numbers. */
	struct sl_interval open;
	bool is_open;
};

/* What a node's cells add up to. */
struct sl_node_so_far {
	uint64_t weight, count;
	uint32_t series;
};

/* Set the first two fields and leave the rest zero. */
struct sl_intervals {
	size_t most_traced, most_sampled; /* Cuts. If 0, there is only one, at the end. */
	SL_VEC(struct sl_interval_series) series;

	size_t cuts, cells;
	uint64_t filled, step; /* Since the last cut, and until the next: weight, or samples. */
	uint64_t latest;       /* The time of the latest item. */
	SL_VEC(struct sl_node_so_far) by_node;
	SL_VEC(uint32_t) by_thread;   /* Its series, plus one. */
	struct sl_map by_thread_node; /* The same. */
	bool failed;
};

/* Before the ranges of @capture. */
void sl_intervals_begin_trace(struct sl_intervals *intervals, const struct sl_capture *capture);
/* Whether there should be a cut before the ranges of @item. */
bool sl_intervals_are_due(const struct sl_intervals *intervals, const struct sl_calltree *tree,
			  const struct sl_item *item);
/* @tree must hold all the weight so far, also that of open calls. */
void sl_intervals_cut(struct sl_intervals *intervals, struct sl_calltree *tree);
void sl_intervals_add_ranges(struct sl_intervals *intervals, struct sl_calltree *tree,
			     const struct sl_item *item);
/* Samples must come in order of time. */
void sl_intervals_add_sample(struct sl_intervals *intervals, const struct sl_item *item,
			     uint32_t node);
/* Makes the last cut, before the tree is finished. */
void sl_intervals_end(struct sl_intervals *intervals, struct sl_calltree *tree, bool sampled);
/* After it is. */
enum sl_status sl_intervals_finish(struct sl_intervals *intervals, const struct sl_calltree *tree,
				   struct sl_error *err);
void sl_intervals_free(struct sl_intervals *intervals);

#endif
