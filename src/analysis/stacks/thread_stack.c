#include "analysis/stacks/thread_stack.h"

#include "analysis/stacks/inlining.h"
#include "analysis/stacks/thread_code.h"

#define MOVES_STACK (SL_ENDS_CALL | SL_ENDS_INDIRECT)

/* Open calls */

/* Gives the newest call the weight and time since the last change. */
static inline void charge(struct sl_thread_stack *stack)
{
	struct sl_open_call *call = sl_vec_last(&stack->calls);
	uint64_t count = stack->position - stack->charged;
	double time = (double)(int64_t)count * stack->pace;

	call->self += count;
	call->self_time += time;
	stack->charged = stack->position;
	stack->time += time;
}

static void report_call(struct sl_thread_stack *stack, const struct sl_open_call *call, bool whole)
{
	struct sl_call ended = {
		.who = stack->who,
		.function = call->bounds.function,
		.depth = (uint32_t)stack->calls.count,
		.start = call->start,
		.end = sl_thread_stack_time(stack),
		.position = call->position,
		.weight = stack->position - call->position,
		.self = call->self,
		.capture = stack->context->capture_index,
		.whole = whole && call->entered,
	};

	/* A short call can begin and end in one cycle. */
	if (ended.weight || (ended.whole && stack->context->in_cycles))
		SL_NOTIFY(stack->context->failed, stack->context->observers, call, &ended);
}

static inline void close_call(struct sl_thread_stack *stack, bool whole)
{
	const struct sl_open_call *call = &stack->calls.items[--stack->calls.count];
	struct sl_tally *tally = &stack->context->tree->nodes.items[call->node].tally;

	if (!stack->selected)
		return;
	tally->calls += call->entered;
	tally->self.weight += call->self;
	tally->self_time += call->self_time;
	if (!stack->watches_calls)
		return;
	if (stack->doubt.levels)
		sl_calltree_note(stack->context->tree, call->node);
	if (stack->context->reports_calls)
		report_call(stack, call, whole);
}

static void close_down_to(struct sl_thread_stack *stack, size_t count, bool whole)
{
	while (stack->calls.count > count)
		close_call(stack, whole);
}

static inline bool is_hit(const struct sl_callee *callee, const struct sl_stack_context *context,
			  uint32_t parent, uint64_t target)
{
	return callee->target == target && callee->parent == parent &&
	       callee->region == context->region;
}

static void learn_callee(struct sl_thread_stack *stack, struct sl_callee pair[2], uint32_t parent,
			 uint64_t target)
{
	struct sl_stack_context *context = stack->context;
	struct sl_function_bounds bounds = sl_thread_stack_bounds(stack, target);

	pair[1] = pair[0];
	pair[0] = (struct sl_callee){ target, context->region, parent,
				      sl_calltree_child(context->tree, parent, bounds.function),
				      bounds };
}

static inline const struct sl_callee *find_callee(struct sl_thread_stack *stack, uint32_t parent,
						  uint64_t target)
{
	struct sl_stack_context *context = stack->context;
	struct sl_callee *pair =
		context->callees[sl_hash(target * 0x10001 + parent) % SL_CALLEE_CACHE_SIZE];

	if (SL_LIKELY(is_hit(&pair[0], context, parent, target)))
		return &pair[0];
	if (is_hit(&pair[1], context, parent, target))
		return &pair[1];
	learn_callee(stack, pair, parent, target);
	return &pair[0];
}

/* The calls have room for one more. Only a function that is @entered counts as called. */
static inline void open_call(struct sl_thread_stack *stack, const struct sl_callee *callee,
			     bool entered)
{
	stack->calls.items[stack->calls.count++] =
		(struct sl_open_call){ .bounds = callee->bounds,
				       .node = callee->node,
				       .entered = entered,
				       .position = stack->position,
				       .start = sl_thread_stack_time(stack) };
}

/* The node under which a call hangs that made @frame: its caller's, or one inlined there. */
static inline uint32_t node_of_site(const struct sl_thread_stack *stack, uint32_t node,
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

static inline uint32_t node_above(const struct sl_thread_stack *stack, size_t depth)
{
	const struct sl_open_call *caller;

	if (!depth)
		return stack->base;
	caller = &stack->calls.items[depth - 1];
	return node_of_site(stack, caller->node, &caller->bounds, &stack->returns.live.root[depth]);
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
		const struct sl_callee *caller = find_callee(stack, node, sl_frame_site(frame));

		node = node_of_site(stack, caller->node, &caller->bounds, frame);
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
	const struct sl_callee *callee;

	reserve_calls(stack);
	if (stack->doubt.is_over)
		graft(stack);
	stack->base = stack->returns.in_doubt ? find_placeholder(stack)
					      : find_base(stack, stack->returns.live.complete);
	stack->watches_calls = stack->doubt.levels || stack->context->reports_calls;
	for (size_t i = 0; i < sl_callstack_depth(&stack->returns); i++) {
		uint64_t site = sl_frame_site(&stack->returns.live.root[i + 1]);

		open_call(stack, find_callee(stack, node_above(stack, i), site), false);
	}
	callee = find_callee(stack, node_above(stack, stack->calls.count), address);
	open_call(stack, callee, callee->bounds.is_entry);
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
	open_call(stack, find_callee(stack, node_above(stack, depth - 1), SL_FRAMES_OMITTED),
		  false);
	open_call(stack, find_callee(stack, node_above(stack, depth), address), false);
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

/* Following branches */

/* Control is at @address with the same frames as before: perhaps by a tail call. */
static void move_to(struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_callee *callee =
		find_callee(stack, node_above(stack, stack->calls.count - 1), address);

	if (callee->bounds.function == sl_vec_last(&stack->calls)->bounds.function) {
		sl_vec_last(&stack->calls)->bounds = callee->bounds;
		return;
	}
	close_call(stack, true);
	open_call(stack, callee, callee->bounds.is_entry);
}

void sl_thread_stack_look_again(struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_open_call *call = sl_vec_last(&stack->calls);
	const struct sl_callee *callee =
		find_callee(stack, node_above(stack, stack->calls.count - 1), address);
	const bool entered = call->entered;

	if (call->position != stack->position || callee->bounds.function == call->bounds.function) {
		move_to(stack, address);
		return;
	}
	/* Nothing ran in the call, so it was one to the new code all along. */
	stack->calls.count--;
	open_call(stack, callee, entered);
}

static inline void stay_or_move(struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;

	if (address - bounds->low >= bounds->size)
		move_to(stack, address);
}

void sl_thread_stack_arrive(struct sl_thread_stack *stack, enum sl_stack_change change,
			    uint64_t address)
{
	size_t wanted = sl_callstack_depth(&stack->returns) + 1;

	if (change == SL_STACK_SAME && wanted == stack->calls.count + 1 && reserve_calls(stack)) {
		open_call(stack, find_callee(stack, node_above(stack, wanted - 1), address), true);
	} else if (change == SL_STACK_REPLACED ||
		   (change == SL_STACK_SAME && wanted != stack->calls.count)) {
		close_down_to(stack, 0, false);
		sl_thread_stack_start(stack, address);
	} else {
		close_down_to(stack, wanted, true);
		stay_or_move(stack, address);
	}
}

/* Calls and their returns are most of the work, so they take the shortest way. */
static inline __attribute__((always_inline)) void
follow_call(struct sl_thread_stack *stack, uint64_t return_address, uint64_t target)
{
	size_t count = stack->calls.count;

	sl_callstack_call(&stack->returns, return_address);
	if (SL_LIKELY(count < stack->calls.capacity &&
		      count == sl_callstack_depth(&stack->returns))) {
		const struct sl_callee *callee =
			find_callee(stack, node_above(stack, count), target);

		open_call(stack, callee, callee->bounds.is_callable);
	} else {
		sl_thread_stack_arrive(stack, SL_STACK_SAME, target);
	}
}

static inline void follow_return(struct sl_thread_stack *stack, uint64_t target)
{
	enum sl_stack_change change = sl_callstack_return(&stack->returns, target);

	if (change == SL_STACK_RETURNED || change == SL_STACK_REPLACED)
		close_call(stack, true);
	if (SL_LIKELY(change == SL_STACK_RETURNED))
		stay_or_move(stack, target);
	else
		sl_thread_stack_arrive(stack, change, target);
}

/* A call or return at @from, in a function that may switch stacks. */
static __attribute__((noinline)) void
follow_with_care(struct sl_thread_stack *stack, unsigned int ending, uint64_t from, uint64_t target)
{
	const bool is_call = ending & SL_ENDS_CALL;
	const uint32_t class = (is_call ? SL_A64_CALL : SL_A64_RETURN) |
			       (ending & SL_ENDS_INDIRECT ? SL_A64_INDIRECT : 0);
	enum sl_stack_change change = sl_callstack_step(&stack->returns, class, from, target);

	if (change == SL_STACK_REPLACED && !is_call)
		close_call(stack, true);
	sl_thread_stack_arrive(stack, change, target);
}

/* The kernel also starts a program or a signal's handler by returning from an exception. */
static __attribute__((noinline)) void follow_exception_return(struct sl_thread_stack *stack,
							      uint64_t target)
{
	const enum sl_stack_change change = sl_callstack_sigreturn(&stack->returns);
	const uint64_t interrupted = stack->returns.interrupted;
	const bool to_user = !sl_thread_stack_in_kernel(stack, target);
	const bool is_diverted = target != interrupted;

	if (to_user && (is_diverted || !stack->returns.live.complete) &&
	    sl_thread_stack_starts_program(stack, target)) {
		sl_thread_stack_start_over(stack, true, target);
	} else if (to_user && is_diverted && interrupted &&
		   sl_thread_stack_bounds(stack, target).is_entry) {
		sl_thread_stack_arrive(stack, change, interrupted);
		sl_callstack_signal(&stack->returns, interrupted);
		sl_thread_stack_arrive(stack, SL_STACK_SAME, target);
	} else {
		sl_thread_stack_arrive(stack, change, target);
	}
}

static inline __attribute__((always_inline)) void
follow_branch(struct sl_thread_stack *stack, uint64_t end, unsigned int ending, uint64_t target)
{
	enum sl_stack_change change = SL_STACK_SAME;

	charge(stack);
	if (SL_UNLIKELY(sl_vec_last(&stack->calls)->bounds.may_switch) &&
	    ending & (SL_ENDS_CALL | SL_ENDS_RETURN)) {
		follow_with_care(stack, ending, end - SL_A64_SIZE, target);
	} else if (ending & SL_ENDS_CALL) {
		follow_call(stack, end, target);
	} else if (ending & SL_ENDS_RETURN) {
		follow_return(stack, target);
	} else if (SL_UNLIKELY(ending & SL_ENDS_ERET)) {
		follow_exception_return(stack, target);
	} else {
		if (ending & SL_ENDS_INDIRECT)
			change = sl_callstack_jump(&stack->returns, end - SL_A64_SIZE, target);
		if (change == SL_STACK_SAME)
			stay_or_move(stack, target);
		else
			sl_thread_stack_arrive(stack, change, target);
	}
}

void sl_thread_stack_branch(struct sl_thread_stack *stack, const struct sl_range *from,
			    uint64_t target)
{
	follow_branch(stack, from->start + from->size, from->taken ? from->ending : 0, target);
}

/* A range that runs off the end of its function: charges all but the part in the last one. */
static void fall_through(struct sl_thread_stack *stack, const struct sl_range *range,
			 uint64_t weight)
{
	uint64_t first = stack->position;

	for (;;) {
		const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;
		uint64_t done = bounds->low + bounds->size - range->start;

		if (done >= range->size)
			break;
		stack->position = first + done * weight / range->size;
		charge(stack);
		move_to(stack, range->start + done);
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
static inline __attribute__((always_inline)) bool run(struct sl_thread_stack *stack,
						      const struct sl_range *ranges, size_t count,
						      const uint64_t *cycles)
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
		for (; range < last && !(range->ending & MOVES_STACK) &&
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
		follow_branch(stack, range->start + range->size, range->taken ? range->ending : 0,
			      range[1].start);
	}
}

static __attribute__((noinline)) bool run_ranges(struct sl_thread_stack *stack,
						 const struct sl_range *ranges, size_t count)
{
	return run(stack, ranges, count, NULL);
}

static __attribute__((noinline)) bool run_stride_by_range(struct sl_thread_stack *stack,
							  const struct sl_stride *stride,
							  const struct sl_code_region *region)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES];

	sl_stride_ranges(stride, region, ranges);
	return run_ranges(stack, ranges, stride->count);
}

static inline bool holds(const struct sl_function_bounds *bounds, uint64_t address, uint64_t size)
{
	return address - bounds->low < bounds->size && address - bounds->low + size <= bounds->size;
}

/* It does just what run() would do with their ranges. */
static void run_strides(struct sl_thread_stack *stack, const struct sl_placed_stride *at,
			size_t count)
{
	const struct sl_placed_stride *last = at + count - 1;
	const struct sl_stride *stride = at->stride;
	uint64_t start = at->region->address + stride->start;

	for (;;) {
		const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;
		const struct sl_stride *from = stride;
		const uint64_t end = start + (uint64_t)(int64_t)from->end;
		bool branches = from->ending & MOVES_STACK;

		if (SL_LIKELY(holds(bounds, start + (uint64_t)(int64_t)from->low, from->span) &&
			      !bounds->has_inlining)) {
			stack->position += from->instructions;
		} else {
			branches |= run_stride_by_range(stack, from, at->region);
			bounds = &sl_vec_last(&stack->calls)->bounds;
		}
		stride = from->next;
		if (!stride) {
			if (at == last) {
				stack->last = sl_stride_range(from, at->region, from->count - 1U);
				return;
			}
			stride = (++at)->stride;
		}
		start = at->region->address + stride->start;
		if (branches || start - bounds->low >= bounds->size) {
			stack->context->region = at->region;
			follow_branch(stack, end, from->taken ? from->ending : 0, start);
		}
	}
}

void sl_thread_stack_run(struct sl_thread_stack *stack, const struct sl_item *item)
{
	stack->context->in_cycles = item->cycles;
	if (item->strides) {
		run_strides(stack, item->strides, item->stride_count);
	} else {
		if (item->cycles)
			run(stack, item->ranges, item->range_count, item->cycles);
		else
			run_ranges(stack, item->ranges, item->range_count);
		stack->last = item->ranges[item->range_count - 1];
	}
	charge(stack);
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
