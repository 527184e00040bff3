#include "board/feed/run_builder.h"

#include <signal.h>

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

/* QEMU abandons a block in a long copy when a signal or another thread cannot wait for its end. */
static bool resumes_copy(const struct sl_block *block, uint64_t index)
{
	return index < block->length && sl_a64_is_interruptible(block->code[index]);
}

bool sl_run_builder_must_check(const struct sl_block *block)
{
	for (unsigned int i = 0; block->stores && i < block->length; i++)
		if (resumes_copy(block, i))
			return true;
	return block->class & SL_A64_TRAP || is_lone_access(block);
}

/*
 * The common case: plain blocks, each followed by another. The run may come out empty. Inlined, it
 * would have too few registers.
 */
__attribute__((noinline)) static void scan(const struct sl_run_builder *builder, size_t limit,
					   struct sl_feed_item *item)
{
	const struct sl_block *blocks = builder->table->blocks.items, *next;
	const size_t known = builder->table->blocks.count;
	const size_t start = (builder->reader->blocks + 1) % SL_FEED_PATH;
	const volatile uint32_t *ring = builder->reader->feed->path + start;
	uint64_t instructions = blocks[item->ids[0]].length;
	size_t count;

	limit = SL_MIN(limit, SL_FEED_PATH - start);
#pragma GCC unroll 4
	for (count = 0; count < limit; count++) {
		const uint32_t id = ring[count];

		if (SL_UNLIKELY(id >= known || blocks[id].tag != SL_BLOCK_PLAIN))
			break;
		instructions += blocks[id].length;
		item->ids[count + 1] = id;
	}
	/* The last block that was read only shows where the one before it went. */
	next = &blocks[item->ids[count]];
	item->run.count = count;
	item->run.to = count ? blocks[item->ids[count - 1]].length : 0;
	item->run.next = next->address;
	item->run.instructions = instructions - next->length;
}

/* The functions below make a run of one block, which is the item's first. */
static const struct sl_block *first_block(const struct sl_run_builder *builder,
					  const struct sl_feed_item *item)
{
	return &builder->table->blocks.items[item->ids[0]];
}

static void run_to(const struct sl_run_builder *builder, struct sl_feed_item *item, unsigned int to,
		   uint64_t next)
{
	struct sl_run *run = &item->run;

	run->next = next;
	run->to = to;
	run->count = to > builder->from;
	run->instructions = run->count ? to - builder->from : 0;
}

static void raise_after(const struct sl_run_builder *builder, struct sl_feed_item *item,
			enum sl_exception exception, uint64_t next)
{
	run_to(builder, item, first_block(builder, item)->length, next);
	item->raises = true;
	item->exception = exception;
}

static void raise_at(const struct sl_run_builder *builder, struct sl_feed_item *item,
		     enum sl_exception exception, unsigned int index)
{
	index = SL_MAX(index, builder->from);
	run_to(builder, item, index, sl_block_address(first_block(builder, item), index));
	item->raises = true;
	item->exception = exception;
}

/* The table of blocks may move. */
static enum sl_status block_at(const struct sl_run_builder *builder, uint64_t position,
			       struct sl_block *block, struct sl_error *err)
{
	uint32_t id = sl_feed_reader_block(builder->reader, position);

	SL_TRY(sl_block_table_require(builder->table, id, err));
	*block = builder->table->blocks.items[id];
	return SL_OK;
}

/* A signal came after a branch that can go more than one way. */
static void resolve_branch(const struct sl_run_builder *builder, struct sl_feed_item *item)
{
	const struct sl_block *block = first_block(builder, item);

	item->loses_track = !may_follow(block, item->event.stop.interrupted);
	if (item->loses_track)
		raise_at(builder, item, SL_EXCEPTION_IRQ, block->length - 1U);
	else
		raise_after(builder, item, SL_EXCEPTION_IRQ, item->event.stop.interrupted);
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
static bool ends_in_trap(const struct sl_block *block, uint32_t signal)
{
	return block->class & SL_A64_TRAP ||
	       (!block->class && sl_block_end(block) % 4096 && signal == SIGILL);
}

/* The block was the last before a signal handler, or before the thread's end. */
static void interrupt(const struct sl_run_builder *builder, struct sl_feed_item *item)
{
	const struct sl_block *block = first_block(builder, item);
	bool is_end = item->event.kind == SL_FEED_END;
	uint32_t signal = item->event.stop.signal;
	int fault = faulting_access(block, item->event.stop.progress);
	uint64_t resumed = is_end ? (uint64_t)fault
				  : (item->event.stop.interrupted - block->address) / SL_A64_SIZE;
	unsigned int last = block->length - 1U;

	if (fault >= 0 && (signal == SIGSEGV || signal == SIGBUS ||
			   (is_end && !signal && item->event.stop.progress.faulted)))
		raise_at(builder, item, SL_EXCEPTION_DATA_FAULT, (unsigned int)fault);
	else if (resumes_copy(block, resumed) || (is_end && fault >= 0))
		raise_at(builder, item, SL_EXCEPTION_IRQ, (unsigned int)resumed);
	else if (ends_in_trap(block, signal))
		raise_at(builder, item, SL_EXCEPTION_TRAP, last);
	else if (!(block->class & (SL_A64_CONDITIONAL | SL_A64_INDIRECT | SL_A64_SYSCALL)))
		raise_after(builder, item, SL_EXCEPTION_IRQ,
			    block->class & SL_A64_DIRECT ? sl_block_target(block)
							 : sl_block_end(block));
	else if (is_end || block->class & SL_A64_SYSCALL)
		raise_at(builder, item, SL_EXCEPTION_IRQ, last);
	else
		resolve_branch(builder, item);
}

static enum sl_status follow_by_block(const struct sl_run_builder *builder,
				      struct sl_feed_item *item, struct sl_error *err)
{
	const struct sl_block *block;
	struct sl_block next;
	uint64_t index;

	SL_TRY(block_at(builder, builder->reader->blocks + 1, &next, err));
	block = first_block(builder, item);
	index = (next.address - block->address) / SL_A64_SIZE;
	if (resumes_copy(block, index)) {
		raise_at(builder, item, SL_EXCEPTION_IRQ, (unsigned int)index);
	} else if (is_lone_access(&next) && index < block->length) {
		raise_at(builder, item, SL_EXCEPTION_ALIGNMENT, (unsigned int)index);
	} else if (may_follow(block, next.address)) {
		run_to(builder, item, block->length, next.address);
	} else {
		/* A handler that the plugin could not announce. */
		bool branches = block->class & SL_A64_BRANCH;

		raise_at(builder, item, SL_EXCEPTION_IRQ, block->length - branches);
		item->loses_track = true;
	}
	return SL_OK;
}

/* Whether the handler that the event announces only branched back to its own start. */
static enum sl_status calls_handler(const struct sl_run_builder *builder, struct sl_feed_item *item,
				    bool *calls, struct sl_error *err)
{
	const struct sl_block *block;
	struct sl_block handler;

	SL_TRY(block_at(builder, builder->reader->blocks + 1, &handler, err));
	block = first_block(builder, item);
	*calls = block->class & SL_A64_DIRECT && sl_block_target(block) == handler.address &&
		 faulting_access(block, item->event.stop.progress) < 0;
	return SL_OK;
}

static enum sl_status follow_by_event(struct sl_run_builder *builder, struct sl_feed_item *item,
				      struct sl_error *err)
{
	bool called = false;

	if (item->event.kind == SL_FEED_SYSCALL) {
		raise_after(builder, item, SL_EXCEPTION_CALL,
			    sl_block_end(first_block(builder, item)));
		return SL_OK;
	}
	if (item->event.kind == SL_FEED_HANDLER &&
	    builder->reader->block_head > item->event.position) {
		SL_TRY(calls_handler(builder, item, &called, err));
	} else if (item->event.kind == SL_FEED_HANDLER && !builder->reader->writer_gone) {
		item->kind = SL_FEED_ITEM_NOTHING;
		return SL_OK;
	}
	if (!called) {
		interrupt(builder, item);
		return SL_OK;
	}
	builder->reader->events++;
	return follow_by_block(builder, item, err);
}

enum sl_status sl_run_builder_next(struct sl_run_builder *builder, size_t limit,
				   struct sl_feed_item *item, struct sl_error *err)
{
	struct sl_feed_reader *reader = builder->reader;
	bool has_event = sl_feed_reader_peek(reader, 0, &item->event);
	uint64_t ready = (has_event ? item->event.position : reader->block_head) - reader->blocks;

	if (ready < 2U - has_event) {
		item->kind = has_event ? SL_FEED_ITEM_EVENT : SL_FEED_ITEM_NOTHING;
		return SL_OK;
	}
	item->kind = SL_FEED_ITEM_RUN;
	item->raises = item->loses_track = false;
	item->run = (struct sl_run){ .path = item->ids,
				     .from = builder->from,
				     .position = (uint32_t)reader->blocks };
	item->ids[0] = sl_feed_reader_block(reader, reader->blocks);
	SL_TRY(sl_block_table_require(builder->table, item->ids[0], err));
	if (builder->from >= first_block(builder, item)->length)
		return sl_fail_feed(err);

	limit = SL_MIN(SL_MIN(limit, ready - 1), SL_LONGEST_RUN);
	if (builder->from == 0 && first_block(builder, item)->tag == SL_BLOCK_PLAIN)
		scan(builder, limit, item);
	if (item->run.count == 0)
		SL_TRY(ready > 1 ? follow_by_block(builder, item, err)
				 : follow_by_event(builder, item, err));
	item->run.blocks = builder->table->blocks.items;
	if (!sl_feed_reader_copy_accesses(reader, item->run.count, &item->accesses))
		return sl_fail_memory(err);
	item->run.accesses = item->accesses.items;
	item->run.access_count = item->accesses.count;
	return SL_OK;
}

void sl_feed_item_cut(struct sl_feed_item *item, size_t count, unsigned int to)
{
	if (count == item->run.count && to >= item->run.to)
		return;
	sl_run_cut(&item->run, count, to);
	item->raises = item->loses_track = false;
}

void sl_run_builder_advance(struct sl_run_builder *builder, const struct sl_feed_item *item)
{
	const struct sl_run *run = &item->run;
	size_t last = run->count ? run->count - 1 : 0;
	bool leaves_last = item->raises || run->to == run->blocks[run->path[last]].length;

	builder->reader->blocks += last + leaves_last;
	builder->reader->accesses += run->access_count;
	builder->from = leaves_last ? 0 : run->to;
}
