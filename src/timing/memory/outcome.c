/* What an instruction's accesses met with, from the marks that they have just left. */
#include "timing/memory/parts.h"

#define PHYSICAL_PAGE_BITS 40

/* Pages lie scattered in physical memory. */
static uint64_t physical_address(uint64_t place)
{
	const uint64_t hash = place / SL_PAGE_SIZE * UINT64_C(0x9e3779b97f4a7c15);

	return (hash >> (64 - PHYSICAL_PAGE_BITS)) * SL_PAGE_SIZE + place % SL_PAGE_SIZE;
}

/* Changes nothing. The page is taken to be private if a long access has pushed it out again. */
static uint64_t place_of(const struct sl_core_memory *core, uint64_t address)
{
	const uint64_t untagged = address & SL_PLACE_ADDRESS;
	const struct sl_level1_entry *page = sl_level1_hinted(&core->dtlb, untagged);

	return untagged + ((untagged | page->mask) == page->tag ? page->offset : core->space);
}

/* The farthest source of the lines of @access that arrive after @cycle, or else L1. */
static enum sl_memory_level awaited_level(const struct sl_core_memory *core,
					  const struct sl_access *access, uint64_t cycle)
{
	enum sl_memory_level level = SL_MEMORY_L1;

	for (uint64_t address = access->address; address - access->address < access->size;
	     address = (address | core->l1d.line_mask) + 1) {
		const uint64_t place = place_of(core, address);
		const struct sl_level1_entry *line = sl_level1_choose_line(&core->l1d, place);

		if (sl_level1_holds(&core->l1d, line, place) && line->ready > cycle)
			level = SL_MAX(level, line->source);
	}
	return level;
}

struct sl_access_marks sl_core_memory_mark(struct sl_core_memory *core)
{
	core->translating = 0;
	core->farthest_refill = SL_MEMORY_L1;
	return (struct sl_access_marks){ core->tally->counts[SL_SIGNAL_L1D_REFILL],
					 core->tally->counts[SL_SIGNAL_DTLB_WALK] };
}

/* A line that was refilled may be gone again, as the prefetches that it set off can share its set.
 */
struct sl_access_outcome sl_core_memory_outcome(const struct sl_core_memory *core,
						struct sl_access_marks before,
						const struct sl_access *accesses, size_t count,
						struct sl_access_wait wait)
{
	const enum sl_memory_level last_level = core->chip->l3.words ? SL_MEMORY_L3 : SL_MEMORY_L2;
	struct sl_access_outcome outcome = {
		.address = accesses->address,
		.physical_address = physical_address(place_of(core, accesses->address)),
		.translation_latency = core->translating,
		.refilled = core->tally->counts[SL_SIGNAL_L1D_REFILL] != before.refills,
		.walked = core->tally->counts[SL_SIGNAL_DTLB_WALK] != before.walks,
		.read_last_level = core->farthest_refill >= last_level,
		.missed_last_level = core->farthest_refill == SL_MEMORY_DRAM,
	};

	if (wait.cycles <= core->translating)
		return outcome;
	outcome.level = core->farthest_refill;
	for (size_t i = 0; i < count; i++) {
		const enum sl_memory_level level = awaited_level(core, &accesses[i], wait.from);

		outcome.level = SL_MAX(outcome.level, level);
	}
	return outcome;
}
