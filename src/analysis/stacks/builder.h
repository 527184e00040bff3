/*
 * The stack builder follows one capture's threads along their paths. It keeps each one's stack,
 * charges instructions and time to the call tree, and tells observers of every call.
 */
#ifndef SL_ANALYSIS_STACKS_BUILDER_H
#define SL_ANALYSIS_STACKS_BUILDER_H

#include "analysis/stacks/calltree.h"
#include "analysis/stacks/observer.h"
#include "arch/witness.h"

struct sl_stack_builder;

/* @index is the capture's, in its input. NULL when memory runs out. */
struct sl_stack_builder *sl_stack_builder_new(struct sl_calltree *tree,
					      struct sl_observer *observers,
					      const struct sl_capture *capture, uint32_t index);
/* The path will start at @checkpoint, unless that is all zeroes. */
void sl_stack_builder_start_at(struct sl_stack_builder *builder, struct sl_checkpoint checkpoint);
/* Takes ranges or a trace event. Each thread's must come in its own order. */
void sl_stack_builder_take(struct sl_stack_builder *builder, const struct sl_item *item);
/* With a @sign of 1, adds what the open calls have so far to the tree. With -1, takes it back. */
void sl_stack_builder_lend(struct sl_stack_builder *builder, int sign);
/* Ends the calls that are still open. False if memory ever ran out. */
bool sl_stack_builder_finish(struct sl_stack_builder *builder);
/* Accepts NULL. */
void sl_stack_builder_free(struct sl_stack_builder *builder);

#endif
