#include "analysis/stacks/open_calls.h"

void sl_show_ended_calls(struct sl_stack_context *context)
{
	for (struct sl_observer *each = context->observers; each; each = each->next)
		for (size_t i = 0; each->call && i < context->ended_count; i++)
			context->failed |= !each->call(each, &context->ended[i]);
	context->ended_count = 0;
}

static void report(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole)
{
	struct sl_stack_context *context = stack->context;
	struct sl_call *ended = &context->ended[context->ended_count];

	*ended = (struct sl_call){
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
	context->ended_count += ended->weight || (ended->whole && context->in_cycles);
	if (context->ended_count == SL_COUNT(context->ended))
		sl_show_ended_calls(context);
}

void sl_watch_call(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole)
{
	sl_calltree_note(stack->context->tree, call->node);
	if (stack->context->reports_calls)
		report(stack, call, whole);
}
