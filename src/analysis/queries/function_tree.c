#include "analysis/queries/function_tree.h"

#define OUTERMOST 2 /* The depth of a stack's first function, under its thread. */

static void charge(struct sl_calltree *tree, uint32_t node, struct sl_cost cost)
{
	sl_cost_add(&tree->nodes.items[node].tally.self, cost);
}

static void add_callers(struct sl_calltree *tree, const struct sl_call_node *nodes, size_t from,
			struct sl_cost cost)
{
	uint32_t end = SL_CALLTREE_ROOT;

	for (const struct sl_call_node *node = &nodes[from]; node->depth > OUTERMOST;) {
		node = &nodes[node->parent];
		end = sl_calltree_child(tree, end, node->function);
	}
	charge(tree, end, cost);
}

static uint32_t add_way_to(struct sl_calltree *tree, const struct sl_call_node *nodes, size_t to)
{
	if (nodes[to].depth < OUTERMOST)
		return SL_CALLTREE_ROOT;
	return sl_calltree_child(tree, add_way_to(tree, nodes, nodes[to].parent),
				 nodes[to].function);
}

/* A node's descendants follow it. This is the first node after them. */
static size_t end_of(const struct sl_calltree *whole, size_t top)
{
	size_t end = top + 1;

	while (end < whole->nodes.count &&
	       whole->nodes.items[end].depth > whole->nodes.items[top].depth)
		end++;
	return end;
}

static void add_callees(struct sl_calltree *tree, const struct sl_call_node *nodes, size_t top,
			size_t end)
{
	uint32_t by_depth[SL_CALLTREE_MAX_DEPTH + 1];

	by_depth[nodes[top].depth] = SL_CALLTREE_ROOT;
	charge(tree, SL_CALLTREE_ROOT, nodes[top].tally.self);
	for (const struct sl_call_node *node = &nodes[top + 1]; node < &nodes[end]; node++) {
		by_depth[node->depth] =
			sl_calltree_child(tree, by_depth[node->depth - 1], node->function);
		charge(tree, by_depth[node->depth], node->tally.self);
	}
}

/* Adds the stacks of one of the function's nodes, and returns the next node to look at. */
static size_t add_node(struct sl_calltree *tree, const struct sl_calltree *whole, size_t at,
		       enum sl_function_tree_kind kind)
{
	const struct sl_call_node *nodes = whole->nodes.items;
	const bool by_total = kind == SL_CALLERS_OF_TOTAL || kind == SL_ALL_CALLEES;
	const size_t next = by_total ? end_of(whole, at) : at + 1;

	if (kind == SL_ALL_CALLEES)
		add_callees(tree, nodes, at, next);
	else if (kind == SL_WAYS_TO_SELF)
		charge(tree, add_way_to(tree, nodes, at), nodes[at].tally.self);
	else
		add_callers(tree, nodes, at,
			    by_total ? nodes[at].tally.total : nodes[at].tally.self);
	return next;
}

enum sl_status sl_function_tree_make(const struct sl_calltree *whole, uint32_t function,
				     enum sl_function_tree_kind kind, struct sl_calltree *tree,
				     struct sl_error *err)
{
	SL_TRY(sl_calltree_init(tree, whole->functions, err));
	for (size_t at = 1; at < whole->nodes.count;) {
		const struct sl_call_node *node = &whole->nodes.items[at];

		at = node->function == function && node->depth >= OUTERMOST
			     ? add_node(tree, whole, at, kind)
			     : at + 1;
	}
	return sl_calltree_finish(tree, err);
}
