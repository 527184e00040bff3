/* All that the memory model remembers. It is visible so that hits can be inline: see memory.h. */
#ifndef SL_TIMING_MEMORY_STATE_H
#define SL_TIMING_MEMORY_STATE_H

#include "arch/regions.h"
#include "timing/memory/level1.h"
#include "timing/memory/outer.h"
#include "timing/tally.h"

enum sl_memory_level {
	SL_MEMORY_L1,
	SL_MEMORY_L2,
	SL_MEMORY_L3,
	SL_MEMORY_PEER, /* Another core's cache. */
	SL_MEMORY_DRAM,
};

struct sl_served {
	uint64_t cycle;
	enum sl_memory_level level;
};

/* What all the accesses of one instruction met with. */
struct sl_access_outcome {
	uint64_t address, physical_address; /* Of the first. */
	uint64_t translation_latency;	    /* In cycles. */
	enum sl_memory_level level;	    /* Whose line it waited for; L1 if it did not wait. */
	bool refilled, walked;		    /* As the PMUs count those. */
	bool read_last_level, missed_last_level; /* For that refill. */
};

/*
 * Requests that can be in flight together. Each waits for the one @count before it. To hold each
 * buffer for a least time also limits the bandwidth, and needs no order among the cycles.
 */
struct sl_buffers {
	uint64_t free[SL_MOST_IN_FLIGHT]; /* The cycle from which each is. */
	uint32_t count, next;
	uint32_t least_time;
};

static inline uint64_t sl_buffers_next_free(const struct sl_buffers *buffers)
{
	return buffers->free[buffers->next];
}

/* Takes a buffer for @cycles, at @cycle or as soon after as there is one. Returns when that is. */
static inline uint64_t sl_buffers_take(struct sl_buffers *buffers, uint64_t cycle, uint64_t cycles)
{
	uint64_t *free = &buffers->free[buffers->next];
	const uint64_t start = SL_MAX(cycle, *free);

	*free = start + SL_MAX(cycles, buffers->least_time);
	buffers->next = buffers->next + 1 < buffers->count ? buffers->next + 1 : 0;
	return start;
}

/* Misses that a prefetcher has seen follow each other at a steady stride. */
struct sl_access_stride {
	uint64_t next; /* The place that it expects. */
	int32_t bytes;
	uint16_t confidence;
	uint16_t ahead; /* How many strides it has fetched beyond the latest miss. */
};

struct sl_core_memory {
	struct sl_level1 l1d, dtlb, l1i, itlb;
	uint64_t uses;
	uint64_t fetched; /* The last address of the line that instructions last came from. */
	uint64_t stored;  /* Bytes, since a store last missed. */
	struct sl_signal_tally *tally;

	struct sl_chip_memory *chip;
	const struct sl_core *kind;
	uint64_t hertz;
	uint64_t bit; /* In sl_chip_memory.visitors. */
	struct sl_outer *l2, l2_tlb;
	uint32_t latencies[SL_MEMORY_DRAM + 1]; /* In cycles, beyond that of a hit in L1. */
	struct sl_buffers l1_misses, l2_misses, write_backs, walks;
	struct sl_buffers banks[SL_MOST_BANKS]; /* Of L2, which lines take turns at. */
	uint64_t traffic; /* Lines to and from DRAM, in the chip's present period. */

	/* Since sl_core_memory_mark(): the cycles spent waiting for pages... */
	uint64_t translating;
	uint8_t farthest_refill; /* ...and an enum sl_memory_level. */

	uint64_t space; /* As the top of a place. */
	const struct sl_regions *regions;
	uint64_t regions_version;

	/* Neighbouring lines are known by the line to come, and longer strides by instruction. */
	struct sl_access_stride by_line[64], by_instruction[64];
	uint64_t next_written; /* The line after that of the last store that missed. */
	uint32_t whole_lines;  /* How many have been written in a row. */
};

/* A line that a core has taken back from another. */
struct sl_bounce {
	uint64_t line, round;
	uint64_t cores, since; /* Those that have done so since that round. */
};

struct sl_chip_memory {
	SL_VEC(struct sl_core_memory) cores;
	SL_VEC(struct sl_outer) l2_caches;
	struct sl_outer l3; /* It has no words if there is none. */
	const struct sl_chip_dram *dram;
	uint64_t period_end; /* The board time at which the bandwidth is shared out again. */

	/* By a hash of the page: the cores, modulo 64, that have ever had a line of it. */
	uint64_t visitors[1 << 16];
	struct sl_bounce bounces[64];
	uint64_t round;
	uint64_t lap; /* See sl_chip_memory_end_round(). */
};

#endif
