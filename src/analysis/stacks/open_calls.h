/* Opening and closing a thread's calls. It is inline, as it happens every dozen instructions. */
#ifndef SL_ANALYSIS_STACKS_OPEN_CALLS_H
#define SL_ANALYSIS_STACKS_OPEN_CALLS_H

#include "analysis/stacks/inlining.h"
#include "analysis/stacks/thread_code.h"

#define SL_IN_PLACE static inline __attribute__((always_inline))

/* For sl_close_call(): notes the node, and keeps the call for the observers. */
void sl_watch_call(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole);
/* Shows them the calls that have been kept. */
void sl_show_ended_calls(struct sl_stack_context *context);

/* The thread goes on by @weight in @call, which is the newest. */
SL_IN_PLACE void sl_charge(struct sl_thread_stack *stack, struct sl_open_call *call,
			   uint64_t weight)
{
	const double time = (double)(int64_t)weight * stack->pace;

	stack->position += weight;
	call->self += weight;
	stack->time += time;
	call->self_time += time;
}

/* @call is the newest. */
SL_IN_PLACE void sl_close_call(struct sl_thread_stack *stack, const struct sl_open_call *call,
			       bool whole)
{
	struct sl_tally *tally = &stack->context->tree->nodes.items[call->node].tally;

	stack->calls.count--;
	if (SL_UNLIKELY(!stack->selected))
		return;
	tally->calls += call->entered;
	tally->self_time += call->self_time;
	tally->self.weight += call->self;
	if (stack->watches_calls)
		sl_watch_call(stack, call, whole);
}

/* The node under which a call hangs that made @frame: its caller's, or one inlined there. */
SL_IN_PLACE uint32_t sl_node_of_site(const struct sl_thread_stack *stack, uint32_t node,
				     const struct sl_function_bounds *caller,
				     const struct sl_frame *frame)
{
	uint64_t into;

	if (!caller->has_inlining)
		return node;
	into = sl_frame_site(frame) - caller->low;
	return into < caller->size ? sl_inlining_site(stack->context->tree->inlining, node,
						      caller->offset + into)
				   : node;
}

/* The node under which a call hangs that @caller, the newest, has just made. */
SL_IN_PLACE uint32_t sl_node_under(const struct sl_thread_stack *stack,
				   const struct sl_open_call *caller)
{
	return sl_node_of_site(stack, caller->node, &caller->bounds,
			       &stack->returns.live.root[stack->calls.count]);
}

/* @call is the place for one more. Only a function that is @entered counts as called. */
SL_IN_PLACE void sl_open_call(struct sl_thread_stack *stack, struct sl_open_call *call,
			      uint32_t above, const struct sl_function_bounds *bounds, bool entered)
{
	call->bounds = *bounds;
	call->above = above;
	call->entered = entered;
	call->position = stack->position;
	call->start = stack->time;
	call->self = 0;
	call->self_time = 0;
	call->node = sl_calltree_child(stack->context->tree, above, bounds->function);
	stack->calls.count++;
}

/* Control is at @address with the same frames as before: perhaps by a tail call. */
SL_IN_PLACE void sl_move_to(struct sl_thread_stack *stack, struct sl_open_call *call,
			    uint64_t address)
{
	const struct sl_function_bounds *bounds = sl_thread_stack_bounds(stack, address);

	if (bounds->function == call->bounds.function) {
		call->bounds = *bounds;
		return;
	}
	sl_close_call(stack, call, true);
	sl_open_call(stack, call, call->above, bounds, bounds->is_entry);
}

SL_IN_PLACE bool sl_bounds_hold(const struct sl_function_bounds *bounds, uint64_t address)
{
	return address - bounds->low < bounds->size;
}

#endif
