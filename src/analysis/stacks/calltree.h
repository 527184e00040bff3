/*
 * The call tree: one node for each stack that was seen. Under the root come the threads' names,
 * and under those the outermost functions, or "[unknown caller]".
 */
#ifndef SL_ANALYSIS_STACKS_CALLTREE_H
#define SL_ANALYSIS_STACKS_CALLTREE_H

#include "analysis/input/function_match.h"
#include "analysis/input/threads.h"
#include "analysis/input/weight.h"
#include "base/tuning.h"

/* Below this depth, a function that is already on the stack is omitted as a caller. */
#define SL_CALLTREE_EXACT_DEPTH 1024
/* Past either limit, any frame is omitted; the function that was running is always kept. */
#define SL_CALLTREE_MAX_DEPTH 2048
#define SL_CALLTREE_MAX_NODES (UINT32_C(1) << 21)
#define SL_CALLTREE_ROOT      0

/* The numbers of the labels that a tree puts first in the function table. */
enum {
	SL_LABEL_ALL,
	SL_LABEL_UNKNOWN_CALLER,
	SL_LABEL_OMITTED,
};

/* What a node has, or a function over all its stacks. */
struct sl_tally {
	uint64_t calls; /* This and the times are known only from a trace. */
	struct sl_cost self;
	double self_time; /* Nanoseconds on a CPU. */
	struct sl_cost total;
	double total_time;
};

struct sl_call_node {
	uint32_t parent, function;
	uint32_t placeholder; /* The one that it lies under, or 0. */
	uint32_t depth;
	uint32_t first_number; /* What it was before the tree was finished. */
	bool repeats;	       /* It is past the exact depth, and its function is above it too. */
	bool is_noted;	       /* It is among the tree's .noted. */
	struct sl_tally tally;
};

/* Recursion is counted once in the total. */
struct sl_function_tally {
	uint32_t function;
	struct sl_tally tally;
};

typedef SL_VEC(struct sl_function_tally) sl_tallies;

/* Two children, by their keys; the newer first. SL_LABEL_ALL is nobody's, so 0 matches none. */
struct sl_recent_children {
	uint64_t keys[2];
	uint32_t nodes[2];
};

#define SL_RECENT_CHILDREN SL_TUNED(1U << 19, 8U)

struct sl_calltree {
	struct sl_functions *functions;
	struct sl_inlining *inlining; /* NULL if it holds only real functions. */
	/* If set, each of these has a node under the root, though it shares its name. */
	const struct sl_threads *threads;
	/* Once finished: depth first, heaviest child first, and none that weighs nothing. */
	SL_VEC(struct sl_call_node) nodes;
	struct sl_map children;
	struct sl_recent_children *recent; /* A cache of those. */
	SL_VEC(uint32_t) noted; /* The nodes under placeholders that have been given weight. */
	/* By node: it has been noted since its reader cleared this. Set .notes_all to rely on it.
	 */
	SL_VEC(bool) changed;
	bool notes_all;
	bool crowded; /* It reached SL_CALLTREE_MAX_NODES. */
	bool failed;  /* Memory ran out. */
};

/* @functions must be empty. */
enum sl_status sl_calltree_init(struct sl_calltree *tree, struct sl_functions *functions,
				struct sl_error *err);
void sl_calltree_free(struct sl_calltree *tree);

static inline uint64_t sl_child_key(uint32_t parent, uint32_t function)
{
	return (uint64_t)parent << 32 | function;
}

/* The slow path of the next. */
uint32_t sl_calltree_find_child(struct sl_calltree *tree, struct sl_recent_children *recent,
				uint32_t parent, uint32_t function);

/* Finds or adds a node, which may move all nodes. */
static inline uint32_t sl_calltree_child(struct sl_calltree *tree, uint32_t parent,
					 uint32_t function)
{
	/* Nodes that were made together are used together, so their children are kept together. */
	struct sl_recent_children *recent =
		&tree->recent[(parent * 2 + (function * 0x9e3779b9U >> 24)) % SL_RECENT_CHILDREN];
	const uint64_t key = sl_child_key(parent, function);
	const bool way = recent->keys[1] == key;

	return SL_LIKELY(recent->keys[way] == key)
		       ? recent->nodes[way]
		       : sl_calltree_find_child(tree, recent, parent, function);
}

/* The node for the name of @thread, which may be NULL, and has @number in the thread table. */
uint32_t sl_calltree_thread(struct sl_calltree *tree, const struct sl_thread *thread,
			    uint32_t number);

/*
 * A placeholder stands for callers that are not known yet. Whoever changes a tally under one must
 * note that node. Grafting moves all of that weight, and leaves the placeholder free for reuse.
 */
uint32_t sl_calltree_placeholder(struct sl_calltree *tree);
void sl_calltree_note_doubtful(struct sl_calltree *tree, uint32_t node);
void sl_calltree_graft(struct sl_calltree *tree, uint32_t placeholder, uint32_t onto);

static inline void sl_calltree_note_change(struct sl_calltree *tree, uint32_t node)
{
	tree->changed.items[node] = true;
}

static inline void sl_calltree_note(struct sl_calltree *tree, uint32_t node)
{
	sl_calltree_note_change(tree, node);
	if (SL_UNLIKELY(tree->nodes.items[node].placeholder))
		sl_calltree_note_doubtful(tree, node);
}

/* Works out the totals and renumbers the nodes. Nothing can be added after this. */
enum sl_status sl_calltree_finish(struct sl_calltree *tree, struct sl_error *err);

enum sl_relation {
	SL_ALL_FUNCTIONS,
	SL_CALLERS, /* Of the matching functions, each with the part of those that it caused. */
	SL_CALLEES,
};

/* Of a finished tree; largest total first. The caller frees @tallies, also after a failure. */
enum sl_status sl_calltree_tally(const struct sl_calltree *tree, enum sl_relation relation,
				 struct sl_function_match *match, sl_tallies *tallies,
				 struct sl_error *err);

/* Fails, with a suggestion, if no function in a finished tree matches. */
enum sl_status sl_calltree_check_match(const struct sl_calltree *tree,
				       struct sl_function_match *match, struct sl_error *err);

static inline const struct sl_function *sl_calltree_function(const struct sl_calltree *tree,
							     uint32_t function)
{
	return sl_function_numbered(tree->functions, function);
}

static inline uint64_t sl_whole_nanoseconds(double time)
{
	return time < (double)INT64_MAX ? (uint64_t)SL_MAX(time + 0.5, 0) : INT64_MAX;
}

static inline uint64_t sl_calltree_total(const struct sl_calltree *tree)
{
	return tree->nodes.items[SL_CALLTREE_ROOT].tally.total.weight;
}

#endif
