/*
 * A profile of any number of captures: exact counts from their trace, and shares of their samples.
 * The result does not depend on the number of threads, nor its sorted parts on the captures' order.
 */
#ifndef SL_ANALYSIS_PROFILE_H
#define SL_ANALYSIS_PROFILE_H

#include "analysis/account.h"
#include "analysis/functions.h"
#include "analysis/input.h"
#include "image/builds.h"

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
};

/* A taken branch, from the branch instruction to its target. */
struct sl_edge {
	struct sl_image *from_image, *to_image;
	uint64_t from, to;
	uint64_t count;
	uint16_t ending;
};

enum sl_grouping {
	SL_BY_FUNCTION, /* By its number. */
	SL_BY_IMAGE,	/* By its index + 1; 0 is unknown. */
	SL_BY_THREAD,	/* By its index in the profile. */
	SL_BY_CPU,	/* By its number + 1; 0 is unknown. */
	SL_GROUPINGS
};

struct sl_share {
	uint64_t self;	  /* Instructions, or the sum of the samples' periods. */
	uint64_t total;	  /* With callees, if the measure has stacks. */
	uint64_t samples; /* Behind .self */
};

/* One thing that was measured: traced instructions, or one sampled event. */
struct sl_measure {
	char *event; /* NULL for the trace. */
	uint64_t sum, samples;
	bool has_stacks;
	SL_VEC(struct sl_share) by[SL_GROUPINGS]; /* What lies beyond the end is zero. */
};

struct sl_profile_thread {
	int32_t pid, tid; /* SL_NO_THREAD if they are not known. */
	char name[16];
};

/* Set the first two as wanted, and leave the rest zero. */
struct sl_profile {
	bool with_edges;
	/* Copies of one build are one image. Reading several captures sets this. */
	bool by_build;
	const struct sl_images *images; /* NULL while the profile is empty. */
	struct sl_account account;
	struct sl_functions functions;
	SL_VEC(struct sl_profile_thread) threads;

	struct sl_measure traced;
	uint64_t taken_branches;
	SL_VEC(struct sl_counted_block) blocks; /* By image, offset and size. */
	SL_VEC(struct sl_edge) edges;		/* By source, then target. */
	SL_VEC(struct sl_measure) sampled;	/* Events of the same name are one. */

	struct sl_map thread_numbers;
	struct sl_builds builds;
	size_t blocks_merged, edges_merged;
};

/*
 * Reads every capture of @input. An empty result is no failure here: see sl_profile_check(). Free
 * the profile even if this fails, and before the input's images.
 */
enum sl_status sl_profile_read(struct sl_profile *profile, const struct sl_input *input,
			       struct sl_error *err);
/* The same in steps: add captures, and then finish once. */
enum sl_status sl_profile_add(struct sl_profile *profile, struct sl_capture *capture,
			      const struct sl_input *input, struct sl_error *err);
enum sl_status sl_profile_finish(struct sl_profile *profile, struct sl_error *err);
/* Fails, with the reason, if the captures or the selected part of them gave nothing. */
enum sl_status sl_profile_check(const struct sl_profile *profile, struct sl_error *err);
void sl_profile_free(struct sl_profile *profile);

/* Part of sl_profile_add(). */
enum sl_status sl_profile_add_samples(struct sl_profile *profile, struct sl_capture *capture,
				      const struct sl_input *input, struct sl_error *err);
/* The index of @thread, which may be NULL, among the profile's. */
enum sl_status sl_profile_thread(struct sl_profile *profile, const struct sl_thread *thread,
				 uint32_t *index, struct sl_error *err);
/* Makes the share exist. NULL when memory runs out. */
static inline struct sl_share *sl_measure_share(struct sl_measure *measure, enum sl_grouping by,
						size_t index)
{
	return sl_vec_extend(&measure->by[by], index + 1) ? &measure->by[by].items[index] : NULL;
}

/* All zeroes if there is none. */
static inline struct sl_share sl_measure_get(const struct sl_measure *measure, enum sl_grouping by,
					     size_t index)
{
	return index < measure->by[by].count ? measure->by[by].items[index]
					     : (struct sl_share){ 0 };
}

#endif
