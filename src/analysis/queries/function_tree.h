/* The stacks that pass through one function, as a call tree of their own. */
#ifndef SL_ANALYSIS_QUERIES_FUNCTION_TREE_H
#define SL_ANALYSIS_QUERIES_FUNCTION_TREE_H

#include "analysis/stacks/calltree.h"

enum sl_function_tree_kind {
	SL_CALLERS_OF_SELF,  /* Its callers, then theirs, weighed by what it did itself. */
	SL_CALLERS_OF_TOTAL, /* The same, with its callees. A recursion counts as its first call. */
	SL_WAYS_TO_SELF,     /* The stacks of the first kind, but outermost function first. */
	SL_ALL_CALLEES,	     /* Its callees, then theirs. */
};

/*
 * @whole must be finished, and @tree will be. Its root stands for @function, and it has no nodes
 * for threads. Only weights are kept. The caller frees @tree, also after a failure.
 */
enum sl_status sl_function_tree_make(const struct sl_calltree *whole, uint32_t function,
				     enum sl_function_tree_kind kind, struct sl_calltree *tree,
				     struct sl_error *err);

#endif
