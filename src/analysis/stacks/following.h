/* Following a thread along its path, from branch to branch. */
#ifndef SL_ANALYSIS_STACKS_FOLLOWING_H
#define SL_ANALYSIS_STACKS_FOLLOWING_H

#include "analysis/stacks/thread_stack.h"

/* Follows the end of the range @from to @target. */
void sl_follow_branch(struct sl_thread_stack *stack, const struct sl_range *from, uint64_t target);
/* The thread must have arrived at the first of the item's ranges. */
void sl_follow_path(struct sl_thread_stack *stack, const struct sl_item *item);

#endif
