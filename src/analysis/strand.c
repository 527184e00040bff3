#include "analysis/strand.h"

#include "analysis/regions.h"
#include "base/bytes.h"
#include "image/landing_pads.h"

#define MOVES_STACK (SL_ENDS_CALL | SL_ENDS_INDIRECT)

/* Finding code */

static bool find_in(const struct sl_strand *strand, const struct sl_process *process,
		    uint64_t address, struct sl_mapping *mapping)
{
	return process && sl_system_find(&strand->follower->capture->system,
					 sl_process_version(process, sl_strand_time(strand), NULL),
					 address, mapping);
}

struct sl_mapping sl_strand_mapping(const struct sl_strand *strand, uint64_t address)
{
	const struct sl_system *system = &strand->follower->capture->system;
	const struct sl_code_region *region = strand->follower->region;
	const struct sl_thread *thread = strand->runner.thread;
	struct sl_mapping mapping;

	if (region && address - region->address < region->size)
		return sl_mapping_of_region(region);
	if (find_in(strand, thread ? thread->process : system->only_process, address, &mapping) ||
	    (find_in(strand, system->kernel, address, &mapping) && mapping.start))
		return mapping;
	return (struct sl_mapping){ 0 };
}

struct sl_bounds sl_strand_bounds(const struct sl_strand *strand, uint64_t address)
{
	struct sl_calltree *tree = strand->follower->tree;
	struct sl_mapping mapping = sl_strand_mapping(strand, address);
	struct sl_bounds bounds = { .low = address,
				    .size = 1,
				    .offset = address - mapping.start + mapping.offset,
				    .function = SL_LABEL_OMITTED };
	const struct sl_symbol *symbol;
	uint64_t end = 0;

	if (sl_functions_at(&tree->functions, mapping.image, bounds.offset, &bounds.function, &end,
			    NULL) != SL_OK)
		tree->failed = true;
	symbol = sl_calltree_function(tree, bounds.function)->symbol;
	if (symbol)
		return (struct sl_bounds){ address - (bounds.offset - symbol->offset), symbol->size,
					   symbol->offset, bounds.function,
					   bounds.offset == symbol->offset };
	if (mapping.image && end > bounds.offset)
		bounds.size = SL_MIN(end - bounds.offset, mapping.end - address);
	return bounds;
}

static bool is_call(const struct sl_strand *strand, uint64_t address)
{
	struct sl_mapping mapping = sl_strand_mapping(strand, address);
	const uint8_t *bytes = sl_mapping_bytes(&mapping, address, SL_A64_SIZE);

	return bytes && sl_a64_flow(sl_load32(bytes)).class & SL_A64_CALL;
}

static void describe(void *context, uint64_t address, struct sl_code_site *site)
{
	const struct sl_strand *strand = context;
	struct sl_bounds bounds = sl_strand_bounds(strand, address);
	const struct sl_symbol *symbol =
		sl_calltree_function(strand->follower->tree, bounds.function)->symbol;

	if (symbol)
		*site = (struct sl_code_site){ bounds.low, bounds.low + bounds.size, symbol->name,
					       false };
	site->follows_call = is_call(strand, address - SL_A64_SIZE);
}

static bool lands_at(void *context, uint64_t call, uint64_t pad)
{
	struct sl_mapping mapping = sl_strand_mapping(context, call);
	uint64_t bias = mapping.offset - mapping.start;

	return mapping.image && sl_elf_lands_at(mapping.image->elf, call + bias, pad + bias);
}

/* Levels */

/* Gives the newest level the instructions and time since the last change. */
static inline void charge(struct sl_strand *strand)
{
	struct sl_strand_call *level = sl_vec_last(&strand->levels);
	uint64_t count = strand->position - strand->charged;
	double cost = (double)(int64_t)count * strand->pace;

	level->self.count += count;
	level->self.cost += cost;
	strand->charged = strand->position;
	strand->time += cost;
}

static void report_call(struct sl_strand *strand, const struct sl_strand_call *level, bool whole)
{
	uint64_t instructions = strand->position - level->position;
	struct sl_call call = {
		.runner = strand->runner,
		.function = level->bounds.function,
		.depth = (uint32_t)strand->levels.count,
		.start = level->start,
		.end = sl_strand_time(strand),
		.position = level->position,
		.instructions = instructions,
		.self = level->self.count,
		.whole = whole && level->entered,
	};

	if (instructions)
		SL_NOTIFY(strand->follower->failed, strand->follower->observers, call, &call);
}

static inline void close_level(struct sl_strand *strand, bool whole)
{
	const struct sl_strand_call *level = &strand->levels.items[--strand->levels.count];
	struct sl_call_node *node = &strand->follower->tree->nodes.items[level->node];

	if (!strand->selected)
		return;
	node->calls += level->entered;
	node->self.count += level->self.count;
	node->self.cost += level->self.cost;
	if (strand->follower->reports_calls)
		report_call(strand, level, whole);
}

static void close_down_to(struct sl_strand *strand, size_t count, bool whole)
{
	while (strand->levels.count > count)
		close_level(strand, whole);
}

static inline bool leads(const struct sl_shortcut *shortcut, const struct sl_follower *follower,
			 uint32_t parent, uint64_t target)
{
	return shortcut->target == target && shortcut->parent == parent &&
	       shortcut->region == follower->region;
}

static void learn_shortcut(struct sl_strand *strand, struct sl_shortcut pair[2], uint32_t parent,
			   uint64_t target)
{
	struct sl_follower *follower = strand->follower;
	struct sl_bounds bounds = sl_strand_bounds(strand, target);

	pair[1] = pair[0];
	pair[0] = (struct sl_shortcut){ target, follower->region, parent,
					sl_calltree_child(follower->tree, parent, bounds.function),
					bounds };
}

static inline const struct sl_shortcut *find_shortcut(struct sl_strand *strand, uint32_t parent,
						      uint64_t target)
{
	struct sl_follower *follower = strand->follower;
	struct sl_shortcut *pair =
		follower->shortcuts[sl_hash(target * 0x10001 + parent) % SL_FOLLOWER_SHORTCUTS];

	if (SL_LIKELY(leads(&pair[0], follower, parent, target)))
		return &pair[0];
	if (leads(&pair[1], follower, parent, target))
		return &pair[1];
	learn_shortcut(strand, pair, parent, target);
	return &pair[0];
}

/* The levels have room for one more. Only a function that is @entered counts as called. */
static inline void open_level(struct sl_strand *strand, const struct sl_shortcut *shortcut,
			      bool entered)
{
	strand->levels.items[strand->levels.count++] =
		(struct sl_strand_call){ .bounds = shortcut->bounds,
					 .node = shortcut->node,
					 .entered = entered,
					 .position = strand->position,
					 .start = sl_strand_time(strand) };
}

static inline uint32_t node_above(const struct sl_strand *strand, size_t level)
{
	return level ? strand->levels.items[level - 1].node : strand->base;
}

static bool reserve_levels(struct sl_strand *strand)
{
	if (sl_vec_reserve(&strand->levels, sl_callstack_depth(&strand->stack) + 1))
		return true;
	/* With no frames, the first level is all that is needed. */
	strand->follower->failed = true;
	sl_callstack_reset(&strand->stack, false);
	return false;
}

void sl_strand_start(struct sl_strand *strand, uint64_t address)
{
	struct sl_calltree *tree = strand->follower->tree;
	const struct sl_shortcut *shortcut;

	reserve_levels(strand);
	strand->base = sl_calltree_thread(tree, strand->runner.thread);
	if (!strand->stack.live.complete)
		strand->base = sl_calltree_child(tree, strand->base, SL_LABEL_UNKNOWN_CALLER);
	for (size_t i = 0; i < sl_callstack_depth(&strand->stack); i++) {
		uint64_t site = sl_frame_site(&strand->stack.live.root[i + 1]);

		open_level(strand, find_shortcut(strand, node_above(strand, i), site), false);
	}
	shortcut = find_shortcut(strand, node_above(strand, strand->levels.count), address);
	open_level(strand, shortcut, shortcut->bounds.is_entry);
}

static void report_stop(struct sl_strand *strand)
{
	size_t depth = strand->levels.count;
	struct sl_stack_entry *stack = calloc(depth + 1, sizeof(*stack)), *entry = stack;
	uint64_t pc = strand->last.start + strand->last.size - SL_A64_SIZE;

	if (!stack) {
		strand->follower->failed = true;
		return;
	}
	if (!strand->stack.live.complete)
		entry++->function = SL_LABEL_UNKNOWN_CALLER;
	for (size_t i = 0; i < depth; i++) {
		const struct sl_bounds *bounds = &strand->levels.items[i].bounds;
		uint64_t site = i + 1 < depth ? sl_frame_site(&strand->stack.live.root[i + 1]) : pc;

		site = site - bounds->low < bounds->size ? site : bounds->low;
		*entry++ = (struct sl_stack_entry){ bounds->function,
						    site - bounds->low + bounds->offset };
	}
	SL_NOTIFY(strand->follower->failed, strand->follower->observers, stopped, &strand->runner,
		  stack, (size_t)(entry - stack));
	free(stack);
}

void sl_strand_stop(struct sl_strand *strand)
{
	if (strand->levels.count && strand->selected)
		report_stop(strand);
	close_down_to(strand, 0, false);
}

/* Control is at @address with the same frames as before: perhaps by a tail call. */
static void move_to(struct sl_strand *strand, uint64_t address)
{
	const struct sl_shortcut *shortcut =
		find_shortcut(strand, node_above(strand, strand->levels.count - 1), address);

	if (shortcut->bounds.function == sl_vec_last(&strand->levels)->bounds.function) {
		sl_vec_last(&strand->levels)->bounds = shortcut->bounds;
		return;
	}
	close_level(strand, true);
	open_level(strand, shortcut, shortcut->bounds.is_entry);
}

static inline void stay_or_move(struct sl_strand *strand, uint64_t address)
{
	const struct sl_bounds *bounds = &sl_vec_last(&strand->levels)->bounds;

	if (address - bounds->low >= bounds->size)
		move_to(strand, address);
}

void sl_strand_arrive(struct sl_strand *strand, enum sl_stack_change change, uint64_t address)
{
	size_t wanted = sl_callstack_depth(&strand->stack) + 1;

	if (change == SL_STACK_SAME && wanted == strand->levels.count + 1 &&
	    reserve_levels(strand)) {
		open_level(strand, find_shortcut(strand, node_above(strand, wanted - 1), address),
			   true);
	} else if (change == SL_STACK_REPLACED ||
		   (change == SL_STACK_SAME && wanted != strand->levels.count)) {
		close_down_to(strand, 0, false);
		sl_strand_start(strand, address);
	} else {
		close_down_to(strand, wanted, true);
		stay_or_move(strand, address);
	}
}

/* Calls and their returns are most of the work, so they take the shortest way. */
static inline void follow_call(struct sl_strand *strand, uint64_t return_address, uint64_t target)
{
	size_t count = strand->levels.count;

	sl_callstack_call(&strand->stack, return_address);
	if (SL_LIKELY(count < strand->levels.capacity &&
		      count == sl_callstack_depth(&strand->stack)))
		open_level(strand,
			   find_shortcut(strand, strand->levels.items[count - 1].node, target),
			   true);
	else
		sl_strand_arrive(strand, SL_STACK_SAME, target);
}

static inline void follow_return(struct sl_strand *strand, uint64_t target)
{
	enum sl_stack_change change = sl_callstack_return(&strand->stack, target);

	if (change == SL_STACK_RETURNED || change == SL_STACK_REPLACED)
		close_level(strand, true);
	if (SL_LIKELY(change == SL_STACK_RETURNED))
		stay_or_move(strand, target);
	else
		sl_strand_arrive(strand, change, target);
}

static inline __attribute__((always_inline)) void
follow_branch(struct sl_strand *strand, const struct sl_range *from, uint64_t target)
{
	uint64_t end = from->start + from->size;
	unsigned int ending = from->taken ? from->ending : 0;
	enum sl_stack_change change = SL_STACK_SAME;

	charge(strand);
	if (ending & SL_ENDS_CALL) {
		follow_call(strand, end, target);
	} else if (ending & SL_ENDS_RETURN) {
		follow_return(strand, target);
	} else {
		if (ending & SL_ENDS_ERET)
			change = sl_callstack_sigreturn(&strand->stack);
		else if (ending & SL_ENDS_INDIRECT)
			change = sl_callstack_jump(&strand->stack, end - SL_A64_SIZE, target);
		if (change == SL_STACK_SAME)
			stay_or_move(strand, target);
		else
			sl_strand_arrive(strand, change, target);
	}
}

void sl_strand_branch(struct sl_strand *strand, const struct sl_range *from, uint64_t target)
{
	follow_branch(strand, from, target);
}

/* A range that runs off the end of its function: charges all but the part in the last one. */
static void fall_through(struct sl_strand *strand, const struct sl_range *range)
{
	uint64_t first = strand->position;

	for (;;) {
		const struct sl_bounds *bounds = &sl_vec_last(&strand->levels)->bounds;
		uint64_t done = bounds->low + bounds->size - range->start;

		if (done >= range->size)
			break;
		strand->position = first + done * range->instructions / range->size;
		charge(strand);
		move_to(strand, range->start + done);
	}
}

void sl_strand_run(struct sl_strand *strand, const struct sl_range *ranges, size_t count)
{
	const struct sl_range *range = ranges, *last = ranges + count - 1;
	uint64_t position = strand->position;

	for (;; range++) {
		const struct sl_bounds *bounds = &sl_vec_last(&strand->levels)->bounds;
		uint64_t low = bounds->low, size = bounds->size;

		/* What stays inside the function needs only adding up. */
		for (; range < last && !(range->ending & MOVES_STACK) &&
		       range[1].start - low < size && range->start - low + range->size <= size;
		     range++)
			position += range->instructions;
		if (SL_UNLIKELY(range->start - low + range->size > size)) {
			strand->position = position;
			strand->follower->region = range->region;
			fall_through(strand, range);
		}
		strand->position = position += range->instructions;
		if (range == last)
			break;
		strand->follower->region = range[1].region;
		follow_branch(strand, range, range[1].start);
	}
	charge(strand);
	strand->last = *last;
}

struct sl_strand *sl_strand_new(struct sl_follower *follower)
{
	static const struct sl_callstack_ops ops = { .describe = describe, .lands_at = lands_at };
	struct sl_strand *strand = calloc(1, sizeof(*strand));

	if (!strand)
		return NULL;
	strand->follower = follower;
	if (sl_vec_reserve(&strand->levels, 1) &&
	    sl_callstack_init(&strand->stack, &ops, strand, false, NULL) == SL_OK)
		return strand;
	sl_strand_free(strand);
	return NULL;
}

void sl_strand_free(struct sl_strand *strand)
{
	sl_callstack_free(&strand->stack);
	sl_vec_free(&strand->levels);
	free(strand);
}
