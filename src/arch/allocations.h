/* How a program gets memory: what the plugin sees of it, and what a board's witness is told. */
#ifndef SL_ARCH_ALLOCATIONS_H
#define SL_ARCH_ALLOCATIONS_H

#include <stdint.h>

/* An allocator's function, by the one of C's whose arguments it has. */
enum sl_allocator_kind {
	SL_LIKE_MALLOC,
	SL_LIKE_CALLOC,
	SL_LIKE_MEMALIGN,
	SL_LIKE_POSIX_MEMALIGN,
	SL_LIKE_REALLOC,
	SL_LIKE_RUST_REALLOC, /* The new size is the fourth. */
	SL_LIKE_FREE,
};

#define SL_MAX_ALLOCATORS 96 /* In one mapping. */

struct sl_allocator {
	uint32_t offset; /* In its mapping. */
	uint32_t kind;
};

/* Captures store these numbers. */
enum sl_allocation_kind {
	SL_ALLOCATED, /* By an allocator. */
	SL_MAPPED,    /* Anonymous memory, by the program itself. */
	SL_FREED,     /* The allocation that starts at the address. */
	SL_REPLACED,  /* All allocations in the range: a file is mapped there now. */
	SL_STACKED,   /* The thread starts, with the address as its stack pointer. */
	SL_ALLOCATION_KINDS
};

#define SL_MAX_ALLOCATION_CALLERS 24

struct sl_allocation {
	enum sl_allocation_kind kind;
	int32_t pid, tid;
	uint32_t depth;
	uint64_t time; /* When it was asked for, as calloc() and realloc() go on to fill it. */
	uint64_t address, size;
	const uint64_t *callers; /* Return addresses, innermost first, each only once. */
};

#endif
