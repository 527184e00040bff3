#include "analysis/stacks/thread_stack.h"

#include "analysis/cursor/ranges.h"
#include "analysis/stacks/inlining.h"
#include "base/bytes.h"
#include "image/elf/landing_pads.h"

#define MOVES_STACK (SL_ENDS_CALL | SL_ENDS_INDIRECT)

/* Finding code */

static bool find_in(const struct sl_thread_stack *stack, const struct sl_process *process,
		    uint64_t address, struct sl_mapping *mapping)
{
	return process &&
	       sl_system_find(&stack->context->capture->system,
			      sl_process_version(process, sl_thread_stack_time(stack), NULL),
			      address, mapping);
}

struct sl_mapping sl_thread_stack_mapping(const struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_system *system = &stack->context->capture->system;
	const struct sl_code_region *region = stack->context->region;
	const struct sl_thread *thread = stack->thread;
	struct sl_mapping mapping;

	if (region && address - region->address < region->size)
		return sl_mapping_of_region(region);
	if (find_in(stack, thread ? thread->process : system->only_process, address, &mapping) ||
	    (find_in(stack, system->kernel, address, &mapping) && mapping.start))
		return mapping;
	return (struct sl_mapping){ 0 };
}

struct sl_function_bounds sl_thread_stack_bounds(const struct sl_thread_stack *stack,
						 uint64_t address)
{
	struct sl_calltree *tree = stack->context->tree;
	struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);
	struct sl_function_bounds bounds = { .low = address,
					     .size = 1,
					     .offset = address - mapping.start + mapping.offset,
					     .function = SL_LABEL_OMITTED };
	const struct sl_symbol *symbol;
	uint64_t end = 0;

	if (sl_functions_at(tree->functions, mapping.image, bounds.offset, &bounds.function, &end,
			    NULL) != SL_OK)
		tree->failed = true;
	symbol = sl_calltree_function(tree, bounds.function)->symbol;
	if (symbol)
		return (struct sl_function_bounds){
			address - (bounds.offset - symbol->offset),
			symbol->size,
			symbol->offset,
			bounds.function,
			bounds.offset == symbol->offset,
			tree->inlining &&
				sl_inlining_applies(tree->inlining, mapping.image, bounds.function,
						    symbol->offset, symbol->size)
		};
	if (mapping.image && end > bounds.offset)
		bounds.size = SL_MIN(end - bounds.offset, mapping.end - address);
	return bounds;
}

static bool is_call(const struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);
	const uint8_t *bytes = sl_mapping_bytes(&mapping, address, SL_A64_SIZE);

	return bytes && sl_a64_flow(sl_load32(bytes)).class & SL_A64_CALL;
}

static void describe(void *user, uint64_t address, struct sl_code_site *site)
{
	const struct sl_thread_stack *stack = user;
	struct sl_function_bounds bounds = sl_thread_stack_bounds(stack, address);
	const struct sl_symbol *symbol =
		sl_calltree_function(stack->context->tree, bounds.function)->symbol;

	if (symbol)
		*site = (struct sl_code_site){ bounds.low, bounds.low + bounds.size, symbol->name,
					       false };
	site->follows_call = is_call(stack, address - SL_A64_SIZE);
}

static bool lands_at(void *user, uint64_t call, uint64_t pad)
{
	struct sl_mapping mapping = sl_thread_stack_mapping(user, call);
	uint64_t bias = mapping.offset - mapping.start;

	return mapping.image && sl_elf_lands_at(mapping.image->elf, call + bias, pad + bias);
}

/* Open calls */

/* Gives the newest call the instructions and time since the last change. */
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
	uint64_t instructions = stack->position - call->position;
	struct sl_call ended = {
		.who = stack->who,
		.function = call->bounds.function,
		.depth = (uint32_t)stack->calls.count,
		.start = call->start,
		.end = sl_thread_stack_time(stack),
		.position = call->position,
		.weight = instructions,
		.self = call->self,
		.capture = stack->context->capture_index,
		.whole = whole && call->entered,
	};

	if (instructions)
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

/* The node under which the call at @depth hangs: its caller's, or one inlined there. */
static inline uint32_t node_above(const struct sl_thread_stack *stack, size_t depth)
{
	const struct sl_open_call *caller;
	uint64_t into;

	if (!depth)
		return stack->base;
	caller = &stack->calls.items[depth - 1];
	if (!caller->bounds.has_inlining)
		return caller->node;
	into = sl_frame_site(&stack->returns.live.root[depth]) - caller->bounds.low;
	return into < caller->bounds.size
		       ? sl_inlining_site(stack->context->tree->inlining, caller->node,
					  caller->bounds.offset + into)
		       : caller->node;
}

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
	struct sl_calltree *tree = stack->context->tree;
	const struct sl_callee *callee;

	reserve_calls(stack);
	stack->base = sl_calltree_thread(tree, stack->thread);
	if (!stack->returns.live.complete)
		stack->base = sl_calltree_child(tree, stack->base, SL_LABEL_UNKNOWN_CALLER);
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

void sl_thread_stack_stop(struct sl_thread_stack *stack)
{
	if (stack->calls.count && stack->selected)
		sl_thread_stack_report(stack);
	close_down_to(stack, 0, false);
}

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
static inline void follow_call(struct sl_thread_stack *stack, uint64_t return_address,
			       uint64_t target)
{
	size_t count = stack->calls.count;

	sl_callstack_call(&stack->returns, return_address);
	if (SL_LIKELY(count < stack->calls.capacity &&
		      count == sl_callstack_depth(&stack->returns)))
		open_call(stack, find_callee(stack, node_above(stack, count), target), true);
	else
		sl_thread_stack_arrive(stack, SL_STACK_SAME, target);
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

static inline __attribute__((always_inline)) void
follow_branch(struct sl_thread_stack *stack, const struct sl_range *from, uint64_t target)
{
	uint64_t end = from->start + from->size;
	unsigned int ending = from->taken ? from->ending : 0;
	enum sl_stack_change change = SL_STACK_SAME;

	charge(stack);
	if (ending & SL_ENDS_CALL) {
		follow_call(stack, end, target);
	} else if (ending & SL_ENDS_RETURN) {
		follow_return(stack, target);
	} else {
		if (ending & SL_ENDS_ERET)
			change = sl_callstack_sigreturn(&stack->returns);
		else if (ending & SL_ENDS_INDIRECT)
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
	follow_branch(stack, from, target);
}

/* A range that runs off the end of its function: charges all but the part in the last one. */
static void fall_through(struct sl_thread_stack *stack, const struct sl_range *range)
{
	uint64_t first = stack->position;

	for (;;) {
		const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;
		uint64_t done = bounds->low + bounds->size - range->start;

		if (done >= range->size)
			break;
		stack->position = first + done * range->instructions / range->size;
		charge(stack);
		move_to(stack, range->start + done);
	}
}

static void count_inlined(struct sl_thread_stack *stack, const struct sl_range *first,
			  const struct sl_range *end)
{
	const struct sl_open_call *call = sl_vec_last(&stack->calls);

	if (stack->selected)
		sl_inlining_count(stack->context->tree->inlining, call->node, first, end,
				  call->bounds.offset - call->bounds.low, stack->pace);
}

void sl_thread_stack_run(struct sl_thread_stack *stack, const struct sl_range *ranges, size_t count)
{
	const struct sl_range *range = ranges, *last = ranges + count - 1;
	uint64_t position = stack->position;

	for (;; range++) {
		const struct sl_function_bounds *bounds = &sl_vec_last(&stack->calls)->bounds;
		uint64_t low = bounds->low, size = bounds->size;
		const struct sl_range *first = range;

		/* What stays inside the function needs only adding up. */
		for (; range < last && !(range->ending & MOVES_STACK) &&
		       range[1].start - low < size && range->start - low + range->size <= size;
		     range++)
			position += range->instructions;
		if (bounds->has_inlining)
			count_inlined(stack, first,
				      range + (range->start - low + range->size <= size));
		if (SL_UNLIKELY(range->start - low + range->size > size)) {
			stack->position = position;
			stack->context->region = range->region;
			fall_through(stack, range);
		}
		stack->position = position += range->instructions;
		if (range == last)
			break;
		stack->context->region = range[1].region;
		follow_branch(stack, range, range[1].start);
	}
	charge(stack);
	stack->last = *last;
}

struct sl_thread_stack *sl_thread_stack_new(struct sl_stack_context *context)
{
	static const struct sl_callstack_ops ops = { .describe = describe, .lands_at = lands_at };
	struct sl_thread_stack *stack = calloc(1, sizeof(*stack));

	if (!stack)
		return NULL;
	stack->context = context;
	if (sl_vec_reserve(&stack->calls, 1) &&
	    sl_callstack_init(&stack->returns, &ops, stack, false, NULL) == SL_OK)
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
	free(stack);
}
