/* Brings lines into L1. */
#include "timing/memory/parts.h"

static void replace(struct sl_core_memory *core, struct sl_level1 *cache,
		    struct sl_level1_entry *entry, uint64_t place, struct sl_served served)
{
	if (sl_level1_hinted(cache, entry->tag) == entry)
		*sl_level1_hint(cache, entry->tag) = 0;
	*entry = (struct sl_level1_entry){ .tag = place | cache->line_mask,
					   .used = ++core->uses,
					   .ready = served.cycle,
					   .source = (uint8_t)served.level };
}

/*
 * The prefetcher fetches to L2 first, and a line that will be written whole waits for nothing. Any
 * other miss holds one of L1's buffers until its line is there.
 */
uint64_t sl_refill_data(struct sl_core_memory *core, struct sl_level1_entry *entry, uint64_t place,
			uint64_t cycle, enum sl_memory_use use)
{
	const struct sl_transfer transfer =
		sl_coherence_bring(core, entry, place, use >= SL_USE_UPDATE);
	const bool waits = use != SL_USE_ZERO && use != SL_USE_HARDWARE_PREFETCH;
	struct sl_served served = { .level = SL_MEMORY_L1 };

	if (waits)
		cycle = SL_MAX(cycle, sl_buffers_next_free(&core->l1_misses));
	if (entry->dirty)
		cycle = sl_beyond_write(core, entry->tag, cycle);
	served.cycle = cycle;
	if (use != SL_USE_ZERO) {
		sl_raise(core, SL_SIGNAL_L2_DATA_REQUEST);
		served = sl_beyond_read(core, place, cycle, transfer.latency);
	}
	if (waits)
		sl_buffers_take(&core->l1_misses, cycle, served.cycle - cycle);
	replace(core, &core->l1d, entry, place, served);
	entry->contested = transfer.contested;
	return cycle;
}

void sl_refill_code(struct sl_core_memory *core, struct sl_level1_entry *entry, uint64_t place,
		    uint64_t cycle)
{
	replace(core, &core->l1i, entry, place, sl_beyond_read(core, place, cycle, 0));
}
