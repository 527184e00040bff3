/* The three ways to come by counts: from ranges in order, from a decoder, or from a profile. */
#ifndef SL_ANALYSIS_CURSOR_COUNTER_H
#define SL_ANALYSIS_CURSOR_COUNTER_H

#include "analysis/cursor/attribution.h"
#include "analysis/input/threads.h"

/* Set the first two, and leave the rest zero. */
struct sl_range_counter {
	bool with_edges;
	bool of_cycles; /* It adds up the items' cycles, in place of runs and instructions. */
	struct sl_counted_trace counts;

	struct sl_recent_range *recent;
	SL_VEC(struct sl_placed_stride) strides; /* Those whose .runs it has counted in. */
	SL_VEC(struct sl_range_count) range_list;
	SL_VEC(struct sl_edge_count) edge_list;
	struct sl_map ranges, edges; /* Places in those lists, plus one. */
	/* By stream. One that is .taken has a branch whose target is still to come. */
	SL_VEC(struct sl_range) last_ranges;
};

/* Takes each item of the path in turn. Their decoder must last until it is freed. */
enum sl_status sl_range_counter_add(struct sl_range_counter *counter, const struct sl_item *item,
				    struct sl_error *err);
/* Completes .counts. */
enum sl_status sl_range_counter_close(struct sl_range_counter *counter, struct sl_error *err);

/* Each of these fills in .counts at once, with pointers into what it is given. */
enum sl_status sl_range_counter_from_decoder(struct sl_range_counter *counter,
					     const struct sl_attribution *attribution,
					     struct sl_threads *threads, struct sl_error *err);
enum sl_status sl_range_counter_from_stored(struct sl_range_counter *counter,
					    const struct sl_stored_counts *stored,
					    struct sl_threads *threads, struct sl_error *err);

/* Forgets the counts. It can be used again. */
void sl_range_counter_free(struct sl_range_counter *counter);

#endif
