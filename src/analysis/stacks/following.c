/*
 * Ranges and strides have a loop each, and all else in common. The functions that follow a branch
 * take the newest call, and return the one that is newest afterwards. Weight is owed to that call
 * until a branch may end it, and is then charged at once.
 */
#include "analysis/stacks/following.h"

#include "analysis/stacks/open_calls.h"

#define MOVES_STACK (SL_ENDS_CALL | SL_ENDS_INDIRECT)
/* Large programs have more strides than the caches hold, so they are fetched this far ahead. */
#define PACKETS_AHEAD 12U

#define RARE static __attribute__((noinline, cold))

/* Branches */

RARE struct sl_open_call *arrive(struct sl_thread_stack *stack, enum sl_stack_change change,
				 uint64_t target)
{
	sl_thread_stack_arrive(stack, change, target);
	return sl_vec_last(&stack->calls);
}

SL_IN_PLACE struct sl_open_call *follow_call(struct sl_thread_stack *stack,
					     struct sl_open_call *call, uint64_t return_address,
					     uint64_t target)
{
	const size_t count = stack->calls.count;
	const struct sl_function_bounds *bounds;
	uint32_t above;

	sl_callstack_call(&stack->returns, return_address);
	if (SL_UNLIKELY(count == stack->calls.capacity ||
			count != sl_callstack_depth(&stack->returns)))
		return arrive(stack, SL_STACK_SAME, target);
	above = sl_node_under(stack, call);
	bounds = sl_thread_stack_bounds(stack, target);
	sl_open_call(stack, call + 1, above, bounds, bounds->is_callable);
	return call + 1;
}

SL_IN_PLACE struct sl_open_call *follow_return(struct sl_thread_stack *stack,
					       struct sl_open_call *call, uint64_t target)
{
	const enum sl_stack_change change = sl_callstack_return(&stack->returns, target);

	if (SL_LIKELY(change == SL_STACK_RETURNED)) {
		sl_close_call(stack, call, true);
		return call - 1;
	}
	if (change == SL_STACK_REPLACED)
		sl_close_call(stack, call, true);
	return arrive(stack, change, target);
}

/* A call or return at @from, in a function that may switch stacks. */
static __attribute__((noinline)) struct sl_open_call *
follow_with_care(struct sl_thread_stack *stack, unsigned int ending, uint64_t from, uint64_t target)
{
	const bool is_call = ending & SL_ENDS_CALL;
	const uint32_t class = (is_call ? SL_A64_CALL : SL_A64_RETURN) |
			       (ending & SL_ENDS_INDIRECT ? SL_A64_INDIRECT : 0);
	enum sl_stack_change change = sl_callstack_step(&stack->returns, class, from, target);

	if (change == SL_STACK_REPLACED && !is_call)
		sl_close_call(stack, sl_vec_last(&stack->calls), true);
	return arrive(stack, change, target);
}

/* The kernel also starts a program or a signal's handler by returning from an exception. */
RARE struct sl_open_call *follow_exception_return(struct sl_thread_stack *stack, uint64_t target)
{
	const enum sl_stack_change change = sl_callstack_sigreturn(&stack->returns);
	const uint64_t interrupted = stack->returns.interrupted;
	const bool to_user = !sl_thread_stack_in_kernel(stack, target);
	const bool is_diverted = target != interrupted;

	if (to_user && (is_diverted || !stack->returns.live.complete) &&
	    sl_thread_stack_starts_program(stack, target)) {
		sl_thread_stack_start_over(stack, true, target);
		return sl_vec_last(&stack->calls);
	}
	if (to_user && is_diverted && interrupted &&
	    sl_thread_stack_bounds(stack, target)->is_entry) {
		arrive(stack, change, interrupted);
		sl_callstack_signal(&stack->returns, interrupted);
		return arrive(stack, SL_STACK_SAME, target);
	}
	return arrive(stack, change, target);
}

/*
 * A taken branch that moves the stack, and ends at @end. It may lead out of the newest call's
 * function all the same, as any other may.
 */
SL_IN_PLACE struct sl_open_call *move_stack(struct sl_thread_stack *stack,
					    struct sl_open_call *call, uint64_t end,
					    unsigned int ending, uint64_t target)
{
	enum sl_stack_change change;

	if (SL_UNLIKELY(call->bounds.may_switch) && ending & (SL_ENDS_CALL | SL_ENDS_RETURN))
		return follow_with_care(stack, ending, end - SL_A64_SIZE, target);
	if (ending & SL_ENDS_CALL)
		return follow_call(stack, call, end, target);
	if (ending & SL_ENDS_RETURN)
		return follow_return(stack, call, target);
	if (SL_UNLIKELY(ending & SL_ENDS_ERET))
		return follow_exception_return(stack, target);
	change = sl_callstack_jump(&stack->returns, end - SL_A64_SIZE, target);
	return SL_LIKELY(change == SL_STACK_SAME) ? call : arrive(stack, change, target);
}

void sl_follow_branch(struct sl_thread_stack *stack, const struct sl_range *from, uint64_t target)
{
	struct sl_open_call *call = sl_vec_last(&stack->calls);

	if (from->taken && from->ending & MOVES_STACK)
		call = move_stack(stack, call, from->start + from->size, from->ending, target);
	if (!sl_bounds_hold(&call->bounds, target))
		sl_move_to(stack, call, target);
}

/* Ranges */

/* A range that runs off the end of its function, after @owed has run in that. */
static void fall_through(struct sl_thread_stack *stack, const struct sl_range *range,
			 uint64_t weight, uint64_t owed)
{
	struct sl_open_call *call = sl_vec_last(&stack->calls);
	const uint64_t first = stack->position + owed;

	stack->context->region = range->region;
	for (;;) {
		const uint64_t done = call->bounds.low + call->bounds.size - range->start;

		if (done >= range->size)
			break;
		sl_charge(stack, call, first + done * weight / range->size - stack->position);
		sl_move_to(stack, call, range->start + done);
	}
	sl_charge(stack, call, first + weight - stack->position);
}

static void count_inlined(struct sl_thread_stack *stack, const struct sl_range *first,
			  const struct sl_range *end, const uint64_t *cycles)
{
	const struct sl_open_call *call = sl_vec_last(&stack->calls);

	if (stack->selected)
		sl_inlining_count(stack->context->tree->inlining, call->node, first, end, cycles,
				  call->bounds.offset - call->bounds.low, stack->pace);
}

/*
 * Follows all but the end of the last range, and returns what is owed then. It is compiled twice,
 * so that instructions do not pay for a look at @cycles.
 */
SL_IN_PLACE uint64_t follow_weighed(struct sl_thread_stack *stack, const struct sl_range *ranges,
				    size_t count, const uint64_t *cycles, uint64_t owed)
{
	for (const struct sl_range *range = ranges, *last = ranges + count - 1;; range++) {
		struct sl_open_call *call = sl_vec_last(&stack->calls);
		const uint64_t low = call->bounds.low, size = call->bounds.size;
		const struct sl_range *first = range;
		uint64_t weight;
		bool runs_off;

		/* What stays inside the function needs only adding up. */
		for (; range < last && !(range->ending & MOVES_STACK && range->taken) &&
		       range[1].start - low < size && range->start - low + range->size <= size;
		     range++)
			owed += cycles ? cycles[range - ranges] : range->instructions;
		weight = cycles ? cycles[range - ranges] : range->instructions;
		runs_off = range->start - low + range->size > size;
		if (call->bounds.has_inlining)
			count_inlined(stack, first, range + !runs_off,
				      cycles ? cycles + (first - ranges) : NULL);
		if (SL_UNLIKELY(runs_off))
			fall_through(stack, range, weight, owed);
		owed = runs_off ? 0 : owed + weight;
		if (range == last)
			return owed;
		sl_charge(stack, call, owed);
		owed = 0;
		stack->context->region = range[1].region;
		sl_follow_branch(stack, range, range[1].start);
	}
}

static uint64_t follow_ranges(struct sl_thread_stack *stack, const struct sl_range *ranges,
			      size_t count, const uint64_t *cycles, uint64_t owed)
{
	return cycles ? follow_weighed(stack, ranges, count, cycles, owed)
		      : follow_weighed(stack, ranges, count, NULL, owed);
}

/* Strides */

static __attribute__((noinline)) uint64_t follow_by_range(struct sl_thread_stack *stack,
							  const struct sl_stride *stride,
							  const struct sl_code_region *region,
							  uint64_t owed)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES];

	sl_stride_ranges(stride, region, ranges);
	return follow_ranges(stack, ranges, stride->count, NULL, owed);
}

SL_IN_PLACE bool stays_inside(const struct sl_function_bounds *bounds,
			      const struct sl_stride *stride, uint64_t start)
{
	const uint64_t into = start + (uint64_t)(int64_t)stride->low - bounds->low;

	return into < bounds->size && into + stride->span <= bounds->size;
}

SL_IN_PLACE void count_inlined_stride(struct sl_thread_stack *stack,
				      const struct sl_open_call *call,
				      const struct sl_stride *stride, uint64_t start)
{
	if (stack->selected)
		sl_inlining_count_stride(stack->context->tree->inlining, call->node, stride,
					 start - call->bounds.low + call->bounds.offset,
					 stack->pace);
}

/* What goes from one stride to the next, in registers. */
struct carry {
	struct sl_open_call *call; /* The newest. */
	uint64_t owed;
	uint64_t end; /* These two are of the stride before. */
	unsigned int branch;
};

SL_IN_PLACE void pay(struct sl_thread_stack *stack, struct carry *carry)
{
	sl_charge(stack, carry->call, carry->owed);
	carry->owed = 0;
}

/* It does to the stack just what follow_ranges() would, wherever the strides begin and end. */
SL_IN_PLACE void follow_stride(struct sl_thread_stack *stack, struct carry *carry,
			       const struct sl_stride *stride, const struct sl_code_region *region)
{
	const uint64_t start = region->address + stride->start;

	if (carry->branch & MOVES_STACK) {
		pay(stack, carry);
		stack->context->region = region;
		carry->call = move_stack(stack, carry->call, carry->end, carry->branch, start);
	}
	carry->branch = stride->branch;
	carry->end = start + (uint64_t)(int64_t)stride->end;
	if (!sl_bounds_hold(&carry->call->bounds, start)) {
		if (carry->owed)
			pay(stack, carry);
		stack->context->region = region;
		sl_move_to(stack, carry->call, start);
	}
	if (SL_UNLIKELY(!stays_inside(&carry->call->bounds, stride, start))) {
		carry->owed = follow_by_range(stack, stride, region, carry->owed);
		carry->call = sl_vec_last(&stack->calls);
		return;
	}
	carry->owed += stride->instructions;
	if (carry->call->bounds.has_inlining)
		count_inlined_stride(stack, carry->call, stride, start);
}

static uint64_t follow_strides(struct sl_thread_stack *stack, const struct sl_placed_stride *first,
			       size_t count)
{
	struct carry carry = { .call = sl_vec_last(&stack->calls) };
	const struct sl_placed_stride *end = first + count;
	const struct sl_placed_stride *near_end = end - SL_MIN(count, PACKETS_AHEAD);

	for (const struct sl_placed_stride *at = first; at < end; at++) {
		const struct sl_stride *stride = at->stride;

		if (SL_LIKELY(at < near_end))
			__builtin_prefetch(at[PACKETS_AHEAD].stride);
		do
			follow_stride(stack, &carry, stride, at->region);
		while ((stride = stride->next));
	}
	return carry.owed;
}

static struct sl_range last_range(const struct sl_item *item)
{
	const struct sl_placed_stride *at;
	const struct sl_stride *stride;

	if (!item->strides)
		return item->ranges[item->range_count - 1];
	at = &item->strides[item->stride_count - 1];
	for (stride = at->stride; stride->next;)
		stride = stride->next;
	return sl_stride_range(stride, at->region, stride->count - 1U);
}

void sl_follow_path(struct sl_thread_stack *stack, const struct sl_item *item)
{
	uint64_t owed;

	stack->context->in_cycles = item->cycles;
	owed = item->strides
		       ? follow_strides(stack, item->strides, item->stride_count)
		       : follow_ranges(stack, item->ranges, item->range_count, item->cycles, 0);
	sl_charge(stack, sl_vec_last(&stack->calls), owed);
	stack->last = last_range(item);
}
