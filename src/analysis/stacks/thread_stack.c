#include "analysis/stacks/thread_stack.h"

#include "analysis/stacks/open_calls.h"

static void close_down_to(struct sl_thread_stack *stack, size_t count, bool whole)
{
	while (stack->calls.count > count)
		sl_close_call(stack, sl_vec_last(&stack->calls), whole);
}

/* The calls have room for one more. */
static void open_call(struct sl_thread_stack *stack, uint64_t address, bool entered)
{
	struct sl_open_call *call = stack->calls.items + stack->calls.count;
	const uint32_t above = stack->calls.count ? sl_node_under(stack, call - 1) : stack->base;

	sl_open_call(stack, call, above, sl_thread_stack_bounds(stack, address), entered);
}

static uint32_t find_base(const struct sl_thread_stack *stack, bool complete)
{
	struct sl_calltree *tree = stack->context->tree;
	const uint32_t node = sl_calltree_thread(tree, stack->thread, stack->who.thread);

	return complete ? node : sl_calltree_child(tree, node, SL_LABEL_UNKNOWN_CALLER);
}

/* Doubt about which stack was resumed */

/* Works out where the weight of each level belongs. It can move once the calls have ended. */
static void identified(void *context, const struct sl_frames *frames, size_t depth)
{
	struct sl_thread_stack *stack = context;
	struct sl_doubt *doubt = &stack->doubt;
	uint32_t node;

	if (!doubt->levels || doubt->is_over)
		return;
	doubt->is_over = true;
	node = find_base(stack, frames && frames->complete);
	for (size_t level = depth; level < doubt->levels; level++)
		doubt->bases.items[level].callers = node;
	for (size_t i = 1; frames && i <= depth; i++) {
		const struct sl_frame *frame = &frames->root[i];
		const struct sl_function_bounds *caller =
			sl_thread_stack_bounds(stack, sl_frame_site(frame));

		node = sl_calltree_child(stack->context->tree, node, caller->function);
		node = sl_node_of_site(stack, node, caller, frame);
		if (depth - i < doubt->levels)
			doubt->bases.items[depth - i].callers = node;
	}
}

static void graft(struct sl_thread_stack *stack)
{
	struct sl_doubt *doubt = &stack->doubt;

	for (size_t level = 0; level < doubt->levels; level++)
		sl_calltree_graft(stack->context->tree, doubt->bases.items[level].placeholder,
				  doubt->bases.items[level].callers);
	doubt->levels = 0;
	doubt->is_over = false;
}

static uint32_t find_placeholder(struct sl_thread_stack *stack)
{
	const size_t level = stack->returns.resumed.returns.count;
	struct sl_doubt *doubt = &stack->doubt;

	while (doubt->bases.count <= level) {
		const uint32_t placeholder = sl_calltree_placeholder(stack->context->tree);

		if (!placeholder ||
		    !sl_vec_push(&doubt->bases, (struct sl_doubtful_base){ placeholder, 0 })) {
			stack->context->failed = true;
			return find_base(stack, false);
		}
	}
	doubt->levels = level + 1;
	return doubt->bases.items[level].placeholder;
}

/* Starting and stopping */

static bool reserve_calls(struct sl_thread_stack *stack)
{
	if (sl_vec_reserve(&stack->calls, sl_callstack_depth(&stack->returns) + 1))
		return true;
	/* With no frames, the first call is all that is needed. */
	stack->context->failed = true;
	sl_callstack_reset(&stack->returns, false);
	return false;
}

void sl_thread_stack_start(struct sl_thread_stack *stack, uint64_t address)
{
	reserve_calls(stack);
	if (stack->doubt.is_over)
		graft(stack);
	stack->base = stack->returns.in_doubt ? find_placeholder(stack)
					      : find_base(stack, stack->returns.live.complete);
	stack->watches_calls = stack->doubt.levels || stack->context->reports_calls ||
			       stack->context->tree->notes_all;
	for (size_t i = 1; i <= sl_callstack_depth(&stack->returns); i++)
		open_call(stack, sl_frame_site(&stack->returns.live.root[i]), false);
	open_call(stack, address, false);
	sl_vec_last(&stack->calls)->entered = sl_vec_last(&stack->calls)->bounds.is_entry;
}

void sl_thread_stack_report(struct sl_thread_stack *stack)
{
	size_t depth = stack->calls.count;
	struct sl_stack_entry *entries = calloc(depth + 1, sizeof(*entries)), *entry = entries;
	uint64_t pc = stack->last.start + stack->last.size - SL_A64_SIZE;

	if (!entries) {
		stack->context->failed = true;
		return;
	}
	if (!stack->returns.live.complete)
		entry++->function = SL_LABEL_UNKNOWN_CALLER;
	for (size_t i = 0; i < depth; i++) {
		const struct sl_function_bounds *bounds = &stack->calls.items[i].bounds;
		uint64_t site =
			i + 1 < depth ? sl_frame_site(&stack->returns.live.root[i + 1]) : pc;

		site = site - bounds->low < bounds->size ? site : bounds->low;
		*entry++ = (struct sl_stack_entry){ bounds->function,
						    site - bounds->low + bounds->offset };
	}
	SL_NOTIFY(stack->context->failed, stack->context->observers, stopped, stack->who, entries,
		  (size_t)(entry - entries));
	free(entries);
}

void sl_thread_stack_lend(const struct sl_thread_stack *stack, int sign)
{
	if (!stack->selected)
		return;
	SL_VEC_EACH(call, &stack->calls) {
		struct sl_tally *tally = &stack->context->tree->nodes.items[call->node].tally;

		sl_calltree_note_change(stack->context->tree, call->node);
		tally->self.weight += (uint64_t)sign * call->self;
		/* One in which nothing has run may yet turn out to be another function's. */
		tally->calls +=
			(uint64_t)sign * (call->entered && call->position != stack->position);
	}
}

void sl_thread_stack_stop(struct sl_thread_stack *stack)
{
	if (stack->calls.count && stack->selected)
		sl_thread_stack_report(stack);
	close_down_to(stack, 0, false);
}

void sl_thread_stack_start_over(struct sl_thread_stack *stack, bool is_exec, uint64_t address)
{
	sl_thread_stack_stop(stack);
	sl_callstack_reset(&stack->returns, is_exec);
	if (is_exec)
		sl_coroutines_free(stack->returns.suspended);
	sl_thread_stack_start(stack, address);
}

void sl_thread_stack_wake(struct sl_thread_stack *stack, uint64_t address)
{
	size_t depth;

	sl_callstack_sleep(&stack->returns);
	depth = sl_callstack_depth(&stack->returns);
	close_down_to(stack, depth - 1, false);
	if (stack->calls.count + 1 != depth || !reserve_calls(stack)) {
		sl_thread_stack_start_over(stack, false, address);
		return;
	}
	open_call(stack, SL_FRAMES_OMITTED, false);
	open_call(stack, address, false);
}

void sl_thread_stack_finish(struct sl_thread_stack *stack)
{
	if (stack->last.region)
		stack->context->region = stack->last.region;
	if (sl_callstack_settle(&stack->returns) && stack->calls.count)
		sl_thread_stack_arrive(stack, SL_STACK_REPLACED,
				       stack->last.start + stack->last.size - SL_A64_SIZE);
	sl_thread_stack_stop(stack);
	graft(stack);
}

/* Arriving */

void sl_thread_stack_look_again(struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_open_call *call = sl_vec_last(&stack->calls);

	if (call->position != stack->position ||
	    sl_thread_stack_bounds(stack, address)->function == call->bounds.function) {
		sl_move_to(stack, call, address);
		return;
	}
	/* Nothing ran in the call, so it was one to the new code all along. */
	stack->calls.count--;
	open_call(stack, address, call->entered);
}

void sl_thread_stack_arrive(struct sl_thread_stack *stack, enum sl_stack_change change,
			    uint64_t address)
{
	size_t wanted = sl_callstack_depth(&stack->returns) + 1;

	if (change == SL_STACK_SAME && wanted == stack->calls.count + 1 && reserve_calls(stack)) {
		open_call(stack, address, true);
	} else if (change == SL_STACK_REPLACED ||
		   (change == SL_STACK_SAME && wanted != stack->calls.count)) {
		close_down_to(stack, 0, false);
		sl_thread_stack_start(stack, address);
	} else {
		close_down_to(stack, wanted, true);
		if (!sl_bounds_hold(&sl_vec_last(&stack->calls)->bounds, address))
			sl_move_to(stack, sl_vec_last(&stack->calls), address);
	}
}

struct sl_thread_stack *sl_thread_stack_new(struct sl_stack_context *context,
					    struct sl_coroutines *suspended)
{
	static const struct sl_callstack_ops ops = { .describe = sl_thread_stack_describe,
						     .lands_at = sl_thread_stack_lands_at,
						     .identified = identified };
	struct sl_thread_stack *stack = calloc(1, sizeof(*stack));

	if (!stack)
		return NULL;
	stack->context = context;
	if (sl_vec_reserve(&stack->calls, 1) &&
	    sl_callstack_init(&stack->returns, &ops, stack, suspended, false, NULL) == SL_OK)
		return stack;
	sl_thread_stack_free(stack);
	return NULL;
}

void sl_thread_stack_free(struct sl_thread_stack *stack)
{
	if (!stack)
		return;
	sl_callstack_free(&stack->returns);
	sl_vec_free(&stack->calls);
	sl_vec_free(&stack->doubt.bases);
	free(stack);
}
