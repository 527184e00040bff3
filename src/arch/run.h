/* What a processor tells its tracer, counters and caches: the instructions that ran, in batches. */
#ifndef SL_ARCH_RUN_H
#define SL_ARCH_RUN_H

#include "arch/a64.h"

/* Instructions that follow each other in memory. None but the last can be a waypoint. */
struct sl_block {
	uint64_t address;
	const uint32_t *code;
	int32_t offset;	 /* Of the last instruction's target, if it is a direct branch. */
	uint16_t class;	 /* Of the last instruction. */
	uint16_t length; /* In instructions; never 0. */
	uint16_t loads, stores;
	uint16_t tag; /* For the table's owner. */
};

static inline uint64_t sl_block_address(const struct sl_block *block, unsigned int index)
{
	return block->address + (uint64_t)index * SL_A64_SIZE;
}

static inline uint64_t sl_block_end(const struct sl_block *block)
{
	return sl_block_address(block, block->length);
}

static inline uint64_t sl_block_target(const struct sl_block *block)
{
	return sl_block_end(block) - SL_A64_SIZE + (uint64_t)block->offset;
}

/* Whether the block ended in a branch that was taken, given that @next ran after it. */
static inline bool sl_block_taken(const struct sl_block *block, uint64_t next)
{
	if (block->class & SL_A64_CONDITIONAL)
		return next != sl_block_end(block);
	return block->class & SL_A64_BRANCH;
}

#define SL_LONGEST_BLOCK 512

/* Describes @length instructions, no more than that. @code is borrowed. */
struct sl_block sl_block_make(uint64_t address, const uint32_t *code, unsigned int length);
/* The instructions of @block from index @from up to, but without, @to. */
struct sl_block sl_block_slice(const struct sl_block *block, unsigned int from, unsigned int to);

#define SL_LONGEST_RUN 2048 /* In blocks. */

#define SL_LARGEST_ACCESS 0x7fffU

struct sl_access {
	uint64_t address;
	uint32_t position;  /* Of its block: see sl_run.position. */
	uint16_t index;	    /* Of its instruction in that block. */
	uint16_t size : 15; /* In bytes. */
	uint16_t is_store : 1;
};

struct sl_run;

/* Hears where in a run a tracer says, with a timestamp, all that a decoder needs to start. */
struct sl_start_watcher {
	void (*started)(struct sl_start_watcher *watcher, const struct sl_run *run, size_t index,
			uint64_t address, uint64_t time);
};

/*
 * A stretch of one thread's path with no exception in it. It may begin and end inside a block, as
 * when a counter overflows there. A branch's outcome shows in the address of what ran next.
 */
struct sl_run {
	const struct sl_block *blocks;
	const uint32_t *path; /* Indexes into blocks, in order of execution. */
	size_t count;	      /* From 1 to SL_LONGEST_RUN. */
	unsigned int from;    /* The run starts at this instruction of its first block... */
	unsigned int to;      /* ...and stops before this one of its last, or at its length. */
	uint64_t next;	      /* The address of the instruction after the run. */

	uint64_t instructions;
	const struct sl_op *const *ops; /* Indexed as the blocks are: see timing/timing.h. */

	/* In order; none unless a model asked. Those of path[i] carry position + i, modulo 2^32. */
	const struct sl_access *accesses;
	size_t access_count;
	uint32_t position;

	struct sl_start_watcher *watcher; /* May be NULL. */
};

/* The address that ran after the block at @index of the path. */
static inline uint64_t sl_run_after(const struct sl_run *run, size_t index)
{
	return index + 1 < run->count ? run->blocks[run->path[index + 1]].address : run->next;
}

/* The instructions of that block that are in the run: from the first of these, up to the second. */
static inline unsigned int sl_run_from(const struct sl_run *run, size_t index)
{
	return index == 0 ? run->from : 0;
}

static inline unsigned int sl_run_to(const struct sl_run *run, size_t index)
{
	return index + 1 < run->count ? run->blocks[run->path[index]].length : run->to;
}

/* Those instructions, as a block. */
static inline struct sl_block sl_run_part(const struct sl_run *run, size_t index)
{
	const struct sl_block *block = &run->blocks[run->path[index]];

	if (index > 0 && index + 1 < run->count)
		return *block;
	return sl_block_slice(block, sl_run_from(run, index), sl_run_to(run, index));
}

/* How many of its accesses come before instruction @at of the block at @index. */
size_t sl_run_accesses_before(const struct sl_run *run, size_t index, unsigned int at);

/*
 * Ends @run early: after @count blocks, and before instruction @to of the last of them. At least
 * one instruction must remain.
 */
void sl_run_cut(struct sl_run *run, size_t count, unsigned int to);

/* Who is running. */
struct sl_context {
	uint32_t id;			  /* CONTEXTIDR_EL1: the thread. */
	uint32_t space;			  /* Tells address spaces apart, for caches and TLBs. */
	uint8_t level;			  /* The exception level. */
	const struct sl_regions *regions; /* Of that space. May be NULL. */
};

/* Numbered as in ETMv4 exception packets. */
enum sl_exception {
	SL_EXCEPTION_RESET = 0,
	SL_EXCEPTION_DEBUG_HALT = 1,
	SL_EXCEPTION_CALL = 2,
	SL_EXCEPTION_TRAP = 3,
	SL_EXCEPTION_SYSTEM_ERROR = 4,
	SL_EXCEPTION_INSTRUCTION_DEBUG = 6,
	SL_EXCEPTION_DATA_DEBUG = 7,
	SL_EXCEPTION_ALIGNMENT = 10,
	SL_EXCEPTION_INSTRUCTION_FAULT = 11,
	SL_EXCEPTION_DATA_FAULT = 12,
	SL_EXCEPTION_IRQ = 14,
	SL_EXCEPTION_FIQ = 15,
};

#endif
