/*
 * The allocations that are live in each process, as time goes forward through a capture. Memory
 * follows what the program holds at once, not how often it allocates.
 */
#ifndef SL_ANALYSIS_MEMORY_HEAP_H
#define SL_ANALYSIS_MEMORY_HEAP_H

#include "capture/allocations.h"

struct sl_live_allocation {
	uint64_t start, end;
	uint64_t time;
	enum sl_allocation_kind kind; /* SL_STACKED once it has become the stack of .tid. */
	int32_t tid;
	uint32_t callers; /* The number of a list. */
	uint32_t datum;	  /* For the user: 0 whenever it is a new one. */
	union {
		const struct sl_process *process;
		struct sl_live_allocation *next_spare;
	};
};

/* Set .reader.capture, and leave the rest zero. */
struct sl_heap {
	struct sl_allocation_reader reader;
	struct sl_allocation next;
	uint32_t next_callers;
	bool has_next;
	size_t side_band;     /* The next record of that. */
	uint64_t quiet_until; /* Nothing more happens before this time. */
	struct sl_map processes;
	/* Those that have ended are kept for use again, so a stale pointer is seen to be one. */
	struct sl_live_allocation *spare;
	struct sl_live_allocation **recent; /* By a part of the address. */
	struct sl_map stacks;		    /* By thread ID: where its stack starts. */
};

/* Applies all that happened before @time. False when memory runs out. */
bool sl_heap_advance(struct sl_heap *heap, uint64_t time);
/* NULL if none holds @address. */
struct sl_live_allocation *sl_heap_find(struct sl_heap *heap, const struct sl_process *process,
					uint64_t address);

/* For one that was found earlier, or NULL. */
static inline bool sl_allocation_holds(const struct sl_live_allocation *allocation,
				       const struct sl_process *process, uint64_t address)
{
	return allocation && address - allocation->start < allocation->end - allocation->start &&
	       allocation->process == process;
}

/* A stack that is used again can seem to have two threads at once: see heap.c. */
bool sl_heap_is_stack_of(const struct sl_heap *heap, const struct sl_live_allocation *stack,
			 int32_t tid);
/* Leaves it all zeroes. */
void sl_heap_free(struct sl_heap *heap);

#endif
