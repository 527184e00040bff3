/* What this room's files ask of each other. */
#ifndef SL_TIMING_MEMORY_PARTS_H
#define SL_TIMING_MEMORY_PARTS_H

#include "timing/memory/memory.h"

#define SL_PLACE_ADDRESS SL_BITS64(47, 0)
#define SL_PLACE_SPACE	 SL_BITS64(61, 48)
#define SL_PLACE_TABLE	 SL_BIT64(62) /* It is in that space's page tables. */
#define SL_PLACE_SHARED	 SL_BIT64(63) /* The other bits are an object's number, plus an offset. */

/* A miss raises many signals, so their limits are checked together, at its end. */
static inline void sl_raise(struct sl_core_memory *core, enum sl_signal signal)
{
	core->tally->counts[signal]++;
}

/* beyond.c: L2, L3 and DRAM. */

/* Reads a line for L1 or for a walk. If @peer_latency is not 0, another core supplies it. */
struct sl_served sl_beyond_read(struct sl_core_memory *core, uint64_t place, uint64_t cycle,
				uint32_t peer_latency);
/* Takes a dirty line from L1. Returns when there is room for it. */
uint64_t sl_beyond_write(struct sl_core_memory *core, uint64_t place, uint64_t cycle);

/* coherence.c */

/*
 * Takes the line from the other cores if @core @writes it, or else has them clean it. Returns how
 * many cycles that takes, or 0 if none had to act.
 */
uint32_t sl_coherence_snoop(struct sl_core_memory *core, uint64_t place, bool writes);

struct sl_transfer {
	uint32_t latency;
	bool contested;
};

/* The same, for a line that is about to fill @entry of L1. */
struct sl_transfer sl_coherence_bring(struct sl_core_memory *core,
				      const struct sl_level1_entry *entry, uint64_t place,
				      bool writes);

/* refill.c: these bring a line into @entry of L1, and return when the request had a buffer. */

uint64_t sl_refill_data(struct sl_core_memory *core, struct sl_level1_entry *entry, uint64_t place,
			uint64_t cycle, enum sl_memory_use use);
void sl_refill_code(struct sl_core_memory *core, struct sl_level1_entry *entry, uint64_t place,
		    uint64_t cycle);

/* prefetcher.c: these learn of each miss, and of each that a prefetch has prevented. */

void sl_prefetcher_follow_data(struct sl_core_memory *core, uint64_t place, uint64_t pc,
			       uint64_t cycle);
void sl_prefetcher_follow_code(struct sl_core_memory *core, uint64_t place, uint64_t cycle);

/* translation.c */

/* Moves *@cycle on to when @tlb has the page. */
struct sl_level1_entry *sl_translation_search(struct sl_core_memory *core, struct sl_level1 *tlb,
					      uint64_t address, uint64_t *cycle);

#endif
