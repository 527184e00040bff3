#include "board/trail.h"

#include <signal.h>

#include "arch/linux.h"

static bool may_follow(const struct sl_block *block, uint64_t next)
{
	return block->class & SL_A64_INDIRECT || next == sl_block_end(block) ||
	       (block->class & SL_A64_DIRECT && next == sl_block_target(block));
}

/* When QEMU abandons a block at an atomic that must run alone, that becomes a block of its own. */
static bool is_lone_access(const struct sl_block *block)
{
	return block->length == 1 && block->loads + block->stores;
}

bool sl_trail_may_break_at(const struct sl_block *block)
{
	return block->class & SL_A64_TRAP || is_lone_access(block);
}

/*
 * The common case: plain blocks, each followed by another. The run may come out empty. Inlined, it
 * would have too few registers.
 */
__attribute__((noinline)) static void
scan(const struct sl_trail *trail, struct sl_allowance allowance, struct sl_trail_stretch *stretch)
{
	const struct sl_block *blocks = trail->code->blocks.items,
			      *block = &blocks[stretch->ids[0]];
	const size_t known = trail->code->blocks.count;
	const size_t start = (trail->tap->blocks + 1) % SL_FEED_PATH;
	const volatile uint32_t *fed = trail->tap->feed->path + start;
	const size_t limit = SL_MIN(allowance.blocks, SL_FEED_PATH - start);
	uint64_t instructions = 0, cycles = 0;
	size_t count;

	for (count = 0; count < limit && cycles < allowance.cycles; count++) {
		uint32_t id = fed[count];

		if (SL_UNLIKELY(id >= known || blocks[id].tag != SL_BLOCK_PLAIN))
			break;
		instructions += block->length;
		cycles += block->cycles;
		stretch->ids[count + 1] = id;
		block = &blocks[id];
	}
	stretch->run.count = count;
	stretch->run.to = count ? blocks[stretch->ids[count - 1]].length : 0;
	stretch->run.next = block->address;
	stretch->run.instructions = instructions;
	stretch->run.cycles = cycles;
}

/* The rest is about one block at a time: the stretch's first. */
static const struct sl_block *first_block(const struct sl_trail *trail,
					  const struct sl_trail_stretch *stretch)
{
	return &trail->code->blocks.items[stretch->ids[0]];
}

static void run_to(const struct sl_trail *trail, struct sl_trail_stretch *stretch, unsigned int to,
		   uint64_t next)
{
	struct sl_run *run = &stretch->run;
	struct sl_block part;

	run->next = next;
	run->to = to;
	run->count = to > trail->from;
	if (!run->count)
		return;
	part = sl_block_slice(first_block(trail, stretch), trail->from, to);
	run->instructions = part.length;
	run->cycles = part.cycles;
}

static void raise_after(const struct sl_trail *trail, struct sl_trail_stretch *stretch,
			enum sl_exception exception, uint64_t next)
{
	run_to(trail, stretch, first_block(trail, stretch)->length, next);
	stretch->raises = true;
	stretch->exception = exception;
}

static void raise_at(const struct sl_trail *trail, struct sl_trail_stretch *stretch,
		     enum sl_exception exception, unsigned int index)
{
	index = SL_MAX(index, trail->from);
	run_to(trail, stretch, index, sl_block_address(first_block(trail, stretch), index));
	stretch->raises = true;
	stretch->exception = exception;
}

/* The table of blocks may move. */
static enum sl_status block_at(const struct sl_trail *trail, uint64_t position,
			       struct sl_block *block, struct sl_error *err)
{
	uint32_t id = sl_tap_block(trail->tap, position);

	SL_TRY(sl_code_require(trail->code, id, err));
	*block = trail->code->blocks.items[id];
	return SL_OK;
}

/*
 * The position of the block that runs when the handler of the next event has returned, or 0 if the
 * feed does not reach that far.
 */
static uint64_t find_resumption(const struct sl_tap *tap)
{
	struct sl_feed_event event;
	uint64_t position = 0;
	int depth = 0;

	for (uint64_t ahead = 0; sl_tap_peek(tap, ahead, &event); ahead++) {
		/* Another signal can come before the first instruction after the return. */
		if (position && event.position > position)
			break;
		if (event.kind == SL_FEED_HANDLER)
			depth++;
		else if (event.kind == SL_FEED_RETURN && event.result == SL_QEMU_SIGRETURN)
			depth--;
		position = depth == 0 ? event.position : 0;
	}
	return position < tap->block_head ? position : 0;
}

/* A signal came after a branch that can go more than one way. */
static enum sl_status resolve_branch(const struct sl_trail *trail, struct sl_trail_stretch *stretch,
				     struct sl_error *err)
{
	bool known = stretch->event.stop.knows_interrupted;
	uint64_t position = known ? 0 : find_resumption(trail->tap),
		 next = stretch->event.stop.interrupted;

	if (position) {
		struct sl_block resumed;

		SL_TRY(block_at(trail, position, &resumed, err));
		next = resumed.address;
		known = true;
	}
	if (known && may_follow(first_block(trail, stretch), next)) {
		raise_after(trail, stretch, SL_EXCEPTION_IRQ, next);
	} else if (known || trail->impatient || trail->tap->sealed || sl_tap_is_full(trail->tap)) {
		raise_at(trail, stretch, SL_EXCEPTION_IRQ,
			 first_block(trail, stretch)->length - 1U);
		stretch->loses_track = true;
	} else {
		stretch->kind = SL_STRETCH_HELD;
	}
	return SL_OK;
}

/* The index of the instruction whose access faulted, or -1. */
static int faulting_access(const struct sl_block *block, struct sl_feed_progress progress)
{
	int marked = -1;
	unsigned int marks = 0;

	for (int i = 0; i < block->length; i++)
		if (sl_a64_may_fault(block->code[i]) && marks++ == progress.mark)
			marked = i;
	/* QEMU finds some faults without the host's help. Then later marks are missing. */
	return progress.faulted || progress.mark + 1U < marks ? marked : -1;
}

/*
 * QEMU ends a block at an undefined instruction. It does so at a page's end too, and when a block
 * grows long, but few signals arrive just there.
 */
static bool ends_in_trap(const struct sl_block *block, uint64_t signals)
{
	return block->class & SL_A64_TRAP ||
	       (!block->class && sl_block_end(block) % 4096 && signals & SL_SIGNAL(SIGILL));
}

/* The block was the last before a signal handler, or before the thread's end. */
static enum sl_status interrupt(const struct sl_trail *trail, struct sl_trail_stretch *stretch,
				struct sl_error *err)
{
	const struct sl_block *block = first_block(trail, stretch);
	bool is_end = stretch->event.kind == SL_FEED_END;
	uint64_t signals = is_end ? UINT64_MAX : stretch->event.stop.signals;
	int fault = faulting_access(block, stretch->event.stop.progress);
	unsigned int last = block->length - 1U;

	if (fault >= 0 && signals & (SL_SIGNAL(SIGSEGV) | SL_SIGNAL(SIGBUS)))
		raise_at(trail, stretch, SL_EXCEPTION_DATA_FAULT, (unsigned int)fault);
	else if (ends_in_trap(block, signals))
		raise_at(trail, stretch, SL_EXCEPTION_TRAP, last);
	else if (!(block->class & (SL_A64_CONDITIONAL | SL_A64_INDIRECT | SL_A64_SYSCALL)))
		raise_after(trail, stretch, SL_EXCEPTION_IRQ,
			    block->class & SL_A64_DIRECT ? sl_block_target(block)
							 : sl_block_end(block));
	else if (is_end || block->class & SL_A64_SYSCALL)
		raise_at(trail, stretch, SL_EXCEPTION_IRQ, last);
	else
		return resolve_branch(trail, stretch, err);
	return SL_OK;
}

static enum sl_status follow_by_block(const struct sl_trail *trail,
				      struct sl_trail_stretch *stretch, struct sl_error *err)
{
	const struct sl_block *block;
	struct sl_block next;
	uint64_t index;

	SL_TRY(block_at(trail, trail->tap->blocks + 1, &next, err));
	block = first_block(trail, stretch);
	index = (next.address - block->address) / SL_A64_SIZE;
	if (is_lone_access(&next) && index < block->length) {
		raise_at(trail, stretch, SL_EXCEPTION_ALIGNMENT, (unsigned int)index);
	} else if (may_follow(block, next.address)) {
		run_to(trail, stretch, block->length, next.address);
	} else {
		/* A handler that the plugin could not announce. */
		bool branches = block->class & SL_A64_BRANCH;

		raise_at(trail, stretch, SL_EXCEPTION_IRQ, block->length - branches);
		stretch->loses_track = true;
	}
	return SL_OK;
}

/* Whether the handler that the event announces was simply called by the block. */
static enum sl_status calls_handler(const struct sl_trail *trail, struct sl_trail_stretch *stretch,
				    bool *calls, struct sl_error *err)
{
	const struct sl_block *block;
	struct sl_block handler;

	SL_TRY(block_at(trail, trail->tap->blocks + 1, &handler, err));
	block = first_block(trail, stretch);
	*calls = block->class & SL_A64_DIRECT && sl_block_target(block) == handler.address &&
		 faulting_access(block, stretch->event.stop.progress) < 0;
	return SL_OK;
}

static enum sl_status follow_by_event(struct sl_trail *trail, struct sl_trail_stretch *stretch,
				      struct sl_error *err)
{
	bool called = false;

	if (stretch->event.kind == SL_FEED_SYSCALL) {
		raise_after(trail, stretch, SL_EXCEPTION_CALL,
			    sl_block_end(first_block(trail, stretch)));
		return SL_OK;
	}
	if (stretch->event.kind == SL_FEED_HANDLER &&
	    trail->tap->block_head > stretch->event.position) {
		SL_TRY(calls_handler(trail, stretch, &called, err));
	} else if (stretch->event.kind == SL_FEED_HANDLER && !trail->tap->sealed) {
		stretch->kind = SL_STRETCH_NOTHING;
		return SL_OK;
	}
	if (!called)
		return interrupt(trail, stretch, err);
	trail->tap->events++;
	return follow_by_block(trail, stretch, err);
}

enum sl_status sl_trail_next(struct sl_trail *trail, struct sl_allowance allowance,
			     struct sl_trail_stretch *stretch, struct sl_error *err)
{
	struct sl_tap *tap = trail->tap;
	bool has_event = sl_tap_peek(tap, 0, &stretch->event);
	uint64_t ready = (has_event ? stretch->event.position : tap->block_head) - tap->blocks;

	if (ready < 2U - has_event) {
		stretch->kind = has_event ? SL_STRETCH_EVENT : SL_STRETCH_NOTHING;
		return SL_OK;
	}
	stretch->kind = SL_STRETCH_RUN;
	stretch->raises = stretch->loses_track = false;
	stretch->run = (struct sl_run){ .path = stretch->ids,
					.from = trail->from,
					.position = (uint32_t)tap->blocks };
	stretch->ids[0] = sl_tap_block(tap, tap->blocks);
	SL_TRY(sl_code_require(trail->code, stretch->ids[0], err));
	if (trail->from >= first_block(trail, stretch)->length)
		return sl_fail_feed(err);

	allowance.blocks = SL_MIN(SL_MIN(allowance.blocks, ready - 1), SL_LONGEST_RUN);
	if (trail->from == 0 && first_block(trail, stretch)->tag == SL_BLOCK_PLAIN)
		scan(trail, allowance, stretch);
	if (stretch->run.count == 0)
		SL_TRY(ready > 1 ? follow_by_block(trail, stretch, err)
				 : follow_by_event(trail, stretch, err));
	stretch->run.blocks = trail->code->blocks.items;
	if (!sl_tap_copy_accesses(tap, stretch->run.count, &stretch->accesses))
		return sl_fail_memory(err);
	stretch->run.accesses = stretch->accesses.items;
	stretch->run.access_count = stretch->accesses.count;
	return SL_OK;
}

void sl_stretch_cut(struct sl_trail_stretch *stretch, size_t count, unsigned int to)
{
	if (count == stretch->run.count && to >= stretch->run.to)
		return;
	sl_run_cut(&stretch->run, count, to);
	stretch->raises = stretch->loses_track = false;
}

void sl_trail_advance(struct sl_trail *trail, const struct sl_trail_stretch *stretch)
{
	const struct sl_run *run = &stretch->run;
	size_t last = run->count ? run->count - 1 : 0;
	bool leaves_last = stretch->raises || run->to == run->blocks[run->path[last]].length;

	trail->tap->blocks += last + leaves_last;
	trail->tap->accesses += run->access_count;
	trail->from = leaves_last ? 0 : run->to;
	trail->impatient &= !stretch->raises;
}
