/*
 * The memory side of the timing stage: TLBs, three levels of cache, prefetchers and coherence.
 *
 * Each call passes the cycle at which an access begins, on its core's own count, and gets back the
 * cycle at which it is served and the level that served it. For a hit in L1 that is the same cycle:
 * the caller adds the latency of a hit. Calls come in program order, but their cycles need not. A
 * line enters the caches at once, with the cycle at which it arrives, so that misses can overlap.
 *
 * Caches hold places. A place stands for a physical address: it is a byte's address and address
 * space, or its offset in the file or shared memory that it was mapped from.
 *
 * Each file calls only those before it in this list: level1, outer, beyond, coherence, refill,
 * prefetcher, translation, access, outcome, chip.
 */
#ifndef SL_TIMING_MEMORY_MEMORY_H
#define SL_TIMING_MEMORY_MEMORY_H

#include "arch/platform.h"
#include "arch/run.h"
#include "base/error.h"
#include "timing/memory/state.h"

/* Borrows @platform. */
enum sl_status sl_chip_memory_new(const struct sl_platform *platform, struct sl_chip_memory **chip,
				  struct sl_error *err);
/* Accepts NULL. */
void sl_chip_memory_free(struct sl_chip_memory *chip);
/*
 * Ends a round. If cores fought over a line, returns how many nanoseconds it takes to visit them
 * all, which is how short rounds should become. Otherwise 0.
 */
uint64_t sl_chip_memory_end_round(struct sl_chip_memory *chip);

static inline struct sl_core_memory *sl_chip_memory_core(struct sl_chip_memory *chip, int cpu)
{
	return &chip->cores.items[cpu];
}

void sl_core_memory_enter(struct sl_core_memory *core, const struct sl_context *context);
/* Before each run, which starts at board time @time. Its signals are raised in @tally. */
void sl_core_memory_begin(struct sl_core_memory *core, struct sl_signal_tally *tally,
			  uint64_t time);

/* The counts from before an instruction whose outcome is wanted. */
struct sl_access_marks {
	uint64_t refills, walks;
};

struct sl_access_wait {
	uint64_t from, cycles;
};

struct sl_access_marks sl_core_memory_mark(struct sl_core_memory *core);
/* For the @count @accesses that came since the marks @before, and had to @wait. */
struct sl_access_outcome sl_core_memory_outcome(const struct sl_core_memory *core,
						struct sl_access_marks before,
						const struct sl_access *accesses, size_t count,
						struct sl_access_wait wait);

enum sl_memory_use {
	SL_USE_LOAD,
	SL_USE_PREFETCH,
	SL_USE_HARDWARE_PREFETCH,
	SL_USE_UPDATE, /* From here on they write. */
	SL_USE_STORE,
	SL_USE_ZERO,
};

/* What the inline functions below call for all but plain hits. */
struct sl_served sl_core_memory_search(struct sl_core_memory *core, const struct sl_access *access,
				       uint64_t pc, uint64_t cycle, enum sl_memory_use use);
struct sl_served sl_core_memory_search_code(struct sl_core_memory *core, uint64_t address,
					    uint64_t cycle);

/* Uses the line that holds all from @first to @last, if the hints know it and its page. */
static inline struct sl_level1_entry *sl_core_memory_try(struct sl_core_memory *core,
							 const struct sl_level1 *tlb,
							 const struct sl_level1 *cache,
							 uint64_t first, uint64_t last)
{
	struct sl_level1_entry *page = sl_level1_hinted(tlb, first);
	struct sl_level1_entry *line = sl_level1_hinted(cache, first);

	if (SL_UNLIKELY((first | page->mask) != page->tag ||
			!sl_level1_holds(cache, line, last + page->offset)))
		return NULL;
	page->used = line->used = ++core->uses;
	return line;
}

static inline struct sl_level1_entry *sl_core_memory_try_data(struct sl_core_memory *core,
							      const struct sl_access *access)
{
	return sl_core_memory_try(core, &core->dtlb, &core->l1d, access->address,
				  access->address + access->size - 1);
}

/* For each line that a block's instructions come from. */
static inline struct sl_served sl_core_memory_fetch(struct sl_core_memory *core, uint64_t address,
						    uint64_t cycle)
{
	if ((address | core->l1i.line_mask) != core->fetched) {
		core->fetched = address | core->l1i.line_mask;
		sl_signal_tally_raise(core->tally, SL_SIGNAL_FETCH);
		if (!sl_core_memory_try(core, &core->itlb, &core->l1i, address, address))
			return sl_core_memory_search_code(core, address, cycle);
	}
	return (struct sl_served){ cycle, SL_MEMORY_L1 };
}

/* Served when the line is in L1. @pc is the instruction's address. */
static inline struct sl_served sl_core_memory_load(struct sl_core_memory *core,
						   const struct sl_access *access, uint64_t pc,
						   uint64_t cycle)
{
	const struct sl_level1_entry *line = sl_core_memory_try_data(core, access);

	return line ? (struct sl_served){ SL_MAX(cycle, line->ready), SL_MEMORY_L1 }
		    : sl_core_memory_search(core, access, pc, cycle, SL_USE_LOAD);
}

/* Served when it has a buffer in which to wait for its line. */
static inline struct sl_served sl_core_memory_store(struct sl_core_memory *core,
						    const struct sl_access *access, uint64_t pc,
						    uint64_t cycle)
{
	const struct sl_level1_entry *line = sl_core_memory_try_data(core, access);

	core->stored += access->size;
	return SL_LIKELY(line && line->dirty)
		       ? (struct sl_served){ cycle, SL_MEMORY_L1 }
		       : sl_core_memory_search(core, access, pc, cycle, SL_USE_STORE);
}

/* An atomic or a store-exclusive. Served when the line is in L1, and in no other core. */
static inline struct sl_served sl_core_memory_update(struct sl_core_memory *core,
						     const struct sl_access *access, uint64_t pc,
						     uint64_t cycle)
{
	const struct sl_level1_entry *line = sl_core_memory_try_data(core, access);

	return line && line->dirty ? (struct sl_served){ SL_MAX(cycle, line->ready), SL_MEMORY_L1 }
				   : sl_core_memory_search(core, access, pc, cycle, SL_USE_UPDATE);
}

/* DC ZVA: a store of a whole line, which need not be read first. */
static inline struct sl_served sl_core_memory_zero(struct sl_core_memory *core,
						   const struct sl_access *access, uint64_t cycle)
{
	return sl_core_memory_search(core, access, 0, cycle, SL_USE_ZERO);
}

/* PRFM. Served when it has a buffer. */
static inline struct sl_served
sl_core_memory_prefetch(struct sl_core_memory *core, const struct sl_access *access, uint64_t cycle)
{
	return sl_core_memory_try_data(core, access)
		       ? (struct sl_served){ cycle, SL_MEMORY_L1 }
		       : sl_core_memory_search(core, access, 0, cycle, SL_USE_PREFETCH);
}

#endif
