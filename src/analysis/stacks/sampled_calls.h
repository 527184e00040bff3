/* For a timeline of samples: a thread's neighbouring samples that share frames are one call. */
#ifndef SL_ANALYSIS_STACKS_SAMPLED_CALLS_H
#define SL_ANALYSIS_STACKS_SAMPLED_CALLS_H

#include "analysis/stacks/calltree.h"
#include "analysis/stacks/observer.h"

/* One capture's samples. All zeroes is an empty set. */
struct sl_sampled_calls {
	uint32_t capture; /* Its index in the input. */
	SL_VEC(struct sl_sampled_stack) samples;
};

/* @node is the sample's stack, in the tree. These two return false when memory runs out. */
bool sl_sampled_calls_add(struct sl_sampled_calls *calls, const struct sl_item *item,
			  uint32_t node);
/* Shows @observers the calls, and how long each sample is taken to last. */
bool sl_sampled_calls_report(struct sl_sampled_calls *calls, const struct sl_calltree *tree,
			     struct sl_observer *observers);
void sl_sampled_calls_free(struct sl_sampled_calls *calls);

#endif
