#include "analysis/stacks/open_calls.h"

static void report(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole)
{
	struct sl_stack_context *context = stack->context;
	const struct sl_call ended = {
		.who = stack->who,
		.function = call->bounds.function,
		.depth = (uint32_t)stack->calls.count,
		.start = sl_context_time(context, call->start),
		.end = sl_context_time(context, stack->time),
		.position = call->position,
		.weight = stack->position - call->position,
		.self = call->self,
		.capture = context->capture_index,
		.whole = whole && call->entered,
	};

	/* A short call can begin and end in one cycle. */
	if (ended.weight || (ended.whole && context->in_cycles))
		SL_NOTIFY(context->failed, context->observers, call, &ended);
}

void sl_watch_call(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole)
{
	if (stack->doubt.levels)
		sl_calltree_note(stack->context->tree, call->node);
	if (stack->context->reports_calls)
		report(stack, call, whole);
}
