/*
 * Puts inlined functions into the call tree, as nodes like any other.
 *
 * A callee hangs under the functions that were inlined around its call. What a function ran itself
 * first goes to its own node. If it has inlined code, its ranges are also counted here, for each
 * node. A range is expanded only at the end, or when another needs its place in the table: then
 * the weight of all its runs moves at once to the inlined functions that it passes through.
 */
#ifndef SL_ANALYSIS_STACKS_INLINING_H
#define SL_ANALYSIS_STACKS_INLINING_H

#include "analysis/cursor/item.h"
#include "analysis/stacks/calltree.h"
#include "analysis/stacks/inline_chains.h"

/* All zeroes is one that adds nothing. */
struct sl_inlining {
	struct sl_calltree *tree;
	struct sl_inline_chains chains;
	struct sl_inlining_tables *tables; /* Made when the first chain is met. */
};

/* With @lines, the node of a function has a child for each of its lines, and the rest under that.
 */
void sl_inlining_init(struct sl_inlining *inlining, struct sl_calltree *tree, bool inlined,
		      bool lines);
void sl_inlining_free(struct sl_inlining *inlining);

/* Whether the part of @function at @offset needs sl_inlining_site() and sl_inlining_count(). */
bool sl_inlining_applies(struct sl_inlining *inlining, struct sl_image *image, uint32_t function,
			 uint64_t offset, uint64_t size);
/* The node for a call at @offset in the function of @node. */
uint32_t sl_inlining_site(struct sl_inlining *inlining, uint32_t node, uint64_t offset);
/*
 * The ranges from @range up to @end ran in the function of @node, at @pace for each unit of weight.
 * They weigh @cycles, unless that is NULL. Adding @bias to an address gives its offset.
 */
void sl_inlining_count(struct sl_inlining *inlining, uint32_t node, const struct sl_range *range,
		       const struct sl_range *end, const uint64_t *cycles, uint64_t bias,
		       double pace);
/* The same for a stride that starts at @offset. */
void sl_inlining_count_stride(struct sl_inlining *inlining, uint32_t node,
			      const struct sl_stride *stride, uint64_t offset, double pace);
/* The innermost node for a frame of a sample, whose real function has @node. */
uint32_t sl_inlining_frame(struct sl_inlining *inlining, uint32_t node,
			   const struct sl_sample_frame *frame, bool is_caller);
/* Expands what has been counted, before the tree is finished. False if memory ever ran out. */
bool sl_inlining_flush(struct sl_inlining *inlining);

#endif
