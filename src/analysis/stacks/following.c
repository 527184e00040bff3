/*
 * Ranges and strides have a loop each, and all else in common. The functions that follow a branch
 * take the newest call, and return the one that is newest afterwards.
 */
#include "analysis/stacks/following.h"

#include "analysis/stacks/open_calls.h"

#define MOVES_STACK (SL_ENDS_CALL | SL_ENDS_INDIRECT)
/* Large programs have more strides than the caches hold, so they are fetched this far ahead. */
#define PACKETS_AHEAD 12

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
	above = sl_node_above(stack, call + 1);
	bounds = sl_thread_stack_bounds(stack, target);
	sl_open_call(stack, call + 1, above, bounds, bounds->is_callable);
	return call + 1;
}

SL_IN_PLACE struct sl_open_call *stay_or_move(struct sl_thread_stack *stack,
					      struct sl_open_call *call, uint64_t target)
{
	if (!sl_bounds_hold(&call->bounds, target))
		sl_move_to(stack, call, target);
	return call;
}

SL_IN_PLACE struct sl_open_call *follow_return(struct sl_thread_stack *stack,
					       struct sl_open_call *call, uint64_t target)
{
	const enum sl_stack_change change = sl_callstack_return(&stack->returns, target);

	if (change == SL_STACK_RETURNED || change == SL_STACK_REPLACED)
		sl_close_call(stack, call, true);
	if (SL_LIKELY(change == SL_STACK_RETURNED && sl_bounds_hold(&call[-1].bounds, target)))
		return call - 1;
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

/* @end is the address after the branch, and @ending is 0 unless it was taken. */
SL_IN_PLACE struct sl_open_call *follow_branch(struct sl_thread_stack *stack,
					       struct sl_open_call *call, uint64_t end,
					       unsigned int ending, uint64_t target)
{
	enum sl_stack_change change = SL_STACK_SAME;

	sl_charge(stack, call);
	if (SL_UNLIKELY(call->bounds.may_switch) && ending & (SL_ENDS_CALL | SL_ENDS_RETURN))
		return follow_with_care(stack, ending, end - SL_A64_SIZE, target);
	if (ending & SL_ENDS_CALL)
		return follow_call(stack, call, end, target);
	if (ending & SL_ENDS_RETURN)
		return follow_return(stack, call, target);
	if (SL_UNLIKELY(ending & SL_ENDS_ERET))
		return follow_exception_return(stack, target);
	if (ending & SL_ENDS_INDIRECT)
		change = sl_callstack_jump(&stack->returns, end - SL_A64_SIZE, target);
	return SL_LIKELY(change == SL_STACK_SAME) ? stay_or_move(stack, call, target)
						  : arrive(stack, change, target);
}

void sl_follow_branch(struct sl_thread_stack *stack, const struct sl_range *from, uint64_t target)
{
	follow_branch(stack, sl_vec_last(&stack->calls), from->start + from->size,
		      from->taken ? from->ending : 0, target);
}

/* Ranges */

/* A range that runs off the end of its function: charges all but the part in the last one. */
static void fall_through(struct sl_thread_stack *stack, const struct sl_range *range,
			 uint64_t weight)
{
	struct sl_open_call *call = sl_vec_last(&stack->calls);
	const uint64_t first = stack->position;

	for (;;) {
		const uint64_t done = call->bounds.low + call->bounds.size - range->start;

		if (done >= range->size)
			break;
		stack->position = first + done * weight / range->size;
		sl_charge(stack, call);
		sl_move_to(stack, call, range->start + done);
	}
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
 * Follows all but the end of the last range. Returns whether that one ran off its function. It is
 * compiled twice, so that instructions do not pay for a look at @cycles.
 */
SL_IN_PLACE bool follow_weighed(struct sl_thread_stack *stack, const struct sl_range *ranges,
				size_t count, const uint64_t *cycles)
{
	const struct sl_range *range = ranges, *last = ranges + count - 1;
	uint64_t position = stack->position;

	for (;; range++) {
		const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;
		uint64_t low = bounds->low, size = bounds->size;
		const struct sl_range *first = range;
		uint64_t weight;
		bool runs_off;

		/* What stays inside the function needs only adding up. */
		for (; range < last && !(range->ending & MOVES_STACK && range->taken) &&
		       range[1].start - low < size && range->start - low + range->size <= size;
		     range++)
			position += cycles ? cycles[range - ranges] : range->instructions;
		weight = cycles ? cycles[range - ranges] : range->instructions;
		runs_off = range->start - low + range->size > size;
		if (bounds->has_inlining)
			count_inlined(stack, first, range + !runs_off,
				      cycles ? cycles + (first - ranges) : NULL);
		if (SL_UNLIKELY(runs_off)) {
			stack->position = position;
			stack->context->region = range->region;
			fall_through(stack, range, weight);
		}
		stack->position = position += weight;
		if (range == last)
			return runs_off;
		stack->context->region = range[1].region;
		sl_follow_branch(stack, range, range[1].start);
	}
}

static bool follow_ranges(struct sl_thread_stack *stack, const struct sl_range *ranges,
			  size_t count, const uint64_t *cycles)
{
	return cycles ? follow_weighed(stack, ranges, count, cycles)
		      : follow_weighed(stack, ranges, count, NULL);
}

/* Strides */

static __attribute__((noinline)) bool follow_by_range(struct sl_thread_stack *stack,
						      const struct sl_stride *stride,
						      const struct sl_code_region *region)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES];

	sl_stride_ranges(stride, region, ranges);
	return follow_ranges(stack, ranges, stride->count, NULL);
}

SL_IN_PLACE bool stays_inside(const struct sl_function_bounds *bounds,
			      const struct sl_stride *stride, uint64_t start)
{
	const uint64_t into = start + (uint64_t)(int64_t)stride->low - bounds->low;

	return into < bounds->size && into + stride->span <= bounds->size;
}

/* It does to the stack just what follow_ranges() would, wherever the strides begin and end. */
static void follow_strides(struct sl_thread_stack *stack, const struct sl_placed_stride *at,
			   size_t count)
{
	const struct sl_placed_stride *last = at + count - 1;
	struct sl_open_call *call = sl_vec_last(&stack->calls);
	const struct sl_stride *stride = at->stride;
	uint64_t start = at->region->address + stride->start;

	for (;;) {
		const struct sl_stride *from = stride;
		const uint64_t end = start + (uint64_t)(int64_t)from->end;
		unsigned int branches = from->branch & MOVES_STACK;

		if (SL_LIKELY(stays_inside(&call->bounds, from, start) &&
			      !call->bounds.has_inlining)) {
			stack->position += from->instructions;
		} else {
			branches |= follow_by_range(stack, from, at->region);
			call = sl_vec_last(&stack->calls);
		}
		stride = from->next;
		if (!stride) {
			if (SL_LIKELY(last - at > PACKETS_AHEAD)) {
				__builtin_prefetch(at[PACKETS_AHEAD].stride);
			} else if (at == last) {
				stack->last = sl_stride_range(from, at->region, from->count - 1U);
				return;
			}
			stride = (++at)->stride;
		}
		start = at->region->address + stride->start;
		if (branches || !sl_bounds_hold(&call->bounds, start)) {
			stack->context->region = at->region;
			call = follow_branch(stack, call, end, from->branch, start);
		}
	}
}

void sl_follow_path(struct sl_thread_stack *stack, const struct sl_item *item)
{
	stack->context->in_cycles = item->cycles;
	if (item->strides) {
		follow_strides(stack, item->strides, item->stride_count);
	} else {
		follow_ranges(stack, item->ranges, item->range_count, item->cycles);
		stack->last = item->ranges[item->range_count - 1];
	}
	sl_charge(stack, sl_vec_last(&stack->calls));
}
