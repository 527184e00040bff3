/*
 * What the branch stacks of samples hold: how often each taken branch was seen, and each stretch of
 * code between two of them. The counts are of records, so they are a sample and never exact.
 * A record of SPE has one branch, which need not have been taken, and so no stretch.
 * estimate.h makes a profile's blocks and edges of them.
 */
#ifndef SL_ANALYSIS_PROFILE_BRANCHES_H
#define SL_ANALYSIS_PROFILE_BRANCHES_H

#include "analysis/analysis.h"

struct sl_branch_end {
	struct sl_image *image; /* NULL if nothing was mapped there. */
	uint64_t offset;
};

/* A branch; or a stretch, from one branch's target to the next branch. */
struct sl_seen_branch {
	struct sl_branch_end from, to;
	uint64_t count, mispredicted;
	uint64_t by_spe;		     /* Of that count. */
	uint32_t from_function, to_function; /* Not of a stretch. */
	bool untaken;
};

typedef SL_VEC(struct sl_seen_branch) sl_seen_branches;

struct sl_branches {
	struct sl_consumer consumer;
	struct sl_analysis *analysis;
	bool with_stretches; /* Set it before reading. */

	/* By source, then target. */
	sl_seen_branches taken, untaken, stretches;
	uint64_t stacks, count, mispredicted;
	uint64_t by_spe;   /* Of that count. These are in no stack. */
	uint64_t selected; /* Of those, the ones that SPE kept for their events or their latency. */
	uint64_t filtered_stacks; /* They leave out kinds of branch, and so give no stretches. */

	const struct sl_capture *capture; /* The current one. */
	struct sl_map seen_taken, seen_untaken, seen_stretches;
};

/* Makes it a consumer of @analysis. It takes all events, unless one is wanted. */
void sl_branches_init(struct sl_branches *branches, struct sl_analysis *analysis);
int sl_branch_end_compare(struct sl_branch_end a, struct sl_branch_end b);
/* By source, then target. */
int sl_seen_branch_compare(const void *left, const void *right);
/* Accepts all zeroes. */
void sl_branches_free(struct sl_branches *branches);

#endif
