/* What changed at each node of the later side's call tree. */
#ifndef SL_ANALYSIS_QUERIES_DIFF_STACKS_H
#define SL_ANALYSIS_QUERIES_DIFF_STACKS_H

#include "analysis/queries/diff.h"

struct sl_node_change {
	uint64_t self[SL_BOTH_SIDES], total[SL_BOTH_SIDES];
};

/* Stacks are matched by their functions' names, in whichever thread they ran. */
struct sl_node_changes {
	/* The earlier side has no stacks to match, so a node has its function's self, and no total.
	 */
	bool by_function;
	SL_VEC(struct sl_node_change) all;
	SL_VEC(uint32_t) of_node;
	uint64_t gone; /* The weight of the earlier stacks that the later side lacks. */
	struct sl_map index;
};

/* The diff must be .with_stacks. Free @changes, which start as all zeroes, even if this fails. */
enum sl_status sl_diff_stacks(const struct sl_event_diff *event, struct sl_node_changes *changes,
			      struct sl_error *err);
void sl_node_changes_free(struct sl_node_changes *changes);

static inline const struct sl_node_change *sl_node_change_at(const struct sl_node_changes *changes,
							     size_t node)
{
	return &changes->all.items[changes->of_node.items[node]];
}

#endif
