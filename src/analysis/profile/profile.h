/*
 * A flat profile of any number of captures: exact counts from their trace, and shares of their
 * samples. It needs no order, so it is the fastest answer.
 *
 * The trace's counts are gathered as blocks and edges, and are given to functions and images only
 * at the end, when it is known which file stands for each build. Each sampled event has a measure
 * of its own (measure.h). ranking.h sorts a measure for showing. The result does not depend on the
 * number of threads, nor its sorted parts on the order of the captures.
 */
#ifndef SL_ANALYSIS_PROFILE_PROFILE_H
#define SL_ANALYSIS_PROFILE_PROFILE_H

#include "analysis/analysis.h"
#include "analysis/profile/hits.h"
#include "analysis/profile/measure.h"

/*
 * Instructions that ran one after the other, and how often. Blocks overlap where code has several
 * ways in or out: an instruction's count is the sum over the blocks that hold it.
 */
struct sl_counted_block {
	struct sl_image *image;
	uint64_t offset;
	uint32_t size, instructions;
	uint64_t runs;
	uint64_t taken;	 /* How many of the runs ended in a taken branch. */
	uint16_t ending; /* enum sl_ending */
	uint64_t cycles; /* Of all the runs, if they are the analysis's weight. */
};

/* A taken branch, from the branch instruction to its target. */
struct sl_edge {
	struct sl_image *from_image, *to_image;
	uint64_t from, to;
	uint64_t count;
	uint16_t ending;
	uint32_t mispredicted; /* Only an estimate knows of any. */
};

struct sl_profile {
	struct sl_consumer consumer;
	struct sl_analysis *analysis;
	const struct sl_images *images; /* The input's. */

	struct sl_measure traced;
	struct sl_measure cycles; /* The trace's, if they are the analysis's weight. */
	uint64_t taken_branches;
	uint64_t
		samples; /* One that holds a group's counts is one here, but one in each measure. */
	SL_VEC(struct sl_counted_block) blocks; /* By image, offset and size. */
	SL_VEC(struct sl_edge) edges; /* By source, then target; if the analysis is .with_edges. */
	SL_VEC(struct sl_measure) sampled; /* Events of the same name are one. */
	struct sl_hits hits;		   /* See sl_profile_want_hits(). */

	bool with_columns; /* Set it before reading, to have those of the hits. */

	bool with_hits;
	uint32_t unknown_thread;	   /* Stands for those of all CPUs. */
	SL_VEC(uint32_t) measure_of_event; /* Of the current capture. */
	size_t blocks_merged, edges_merged;
};

/* Makes it a consumer of @analysis. An empty result is no failure: see sl_profile_check(). */
void sl_profile_init(struct sl_profile *profile, struct sl_analysis *analysis);
/* Before reading: has the analysis choose one weight, and .hits hold it for each instruction. */
void sl_profile_want_hits(struct sl_profile *profile);
/* Fails, with the reason, if the captures or the selected part of them gave nothing. */
enum sl_status sl_profile_check(const struct sl_profile *profile, struct sl_error *err);
/* Initialises, reads and checks, for a profile that is all that its analysis is for. */
enum sl_status sl_profile_read(struct sl_profile *profile, struct sl_analysis *analysis,
			       struct sl_error *err);
/* For estimate.h, which fills a profile that was left with no blocks: sorts and measures them. */
enum sl_status sl_profile_add_up(struct sl_profile *profile, struct sl_error *err);
/* The measure of the analysis's one weight. */
const struct sl_measure *sl_profile_weighed(const struct sl_profile *profile);
/* How many sampled events are set side by side: none, unless there is something to compare. */
size_t sl_profile_columns(const struct sl_profile *profile);
/* Their own weights in one function, image, thread or CPU. */
struct sl_columns sl_profile_columns_at(const struct sl_profile *profile, enum sl_grouping by,
					size_t index);
/* Accepts all zeroes. */
void sl_profile_free(struct sl_profile *profile);

#endif
