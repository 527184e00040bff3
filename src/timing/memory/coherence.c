/*
 * Keeps the cores' caches coherent. A line that is dirty in an L1 is in no other core, so only a
 * miss or the first store to a line must ask the others, and it asks only those that have ever
 * used the page.
 */
#include "timing/memory/parts.h"

/* Taken from the tag of a line that another core has written. What remains matches no line. */
#define LOST UINT64_C(1)

/* Within a cluster, a line goes to the L2 and comes back from it. */
static uint32_t latency_to(const struct sl_core_memory *core, const struct sl_core_memory *other)
{
	return other->l2 == core->l2 ? 2 * core->latencies[SL_MEMORY_L2]
				     : core->latencies[SL_MEMORY_PEER];
}

/* These return whether @other had to act. */
static bool snoop_l1(struct sl_core_memory *other, uint64_t place, bool writes)
{
	struct sl_level1_entry *line = sl_level1_choose_line(&other->l1d, place);

	if (!sl_level1_holds(&other->l1d, line, place) || !(writes || line->dirty))
		return false;
	line->dirty = false;
	if (writes)
		*line = (struct sl_level1_entry){ .tag = line->tag - LOST };
	return true;
}

static bool snoop_l2(struct sl_core_memory *other, uint64_t place, bool writes)
{
	return sl_outer_snoop(other->l2, place, writes) >= (writes ? SL_LINE_CLEAN : SL_LINE_DIRTY);
}

static uint32_t snoop_cores(struct sl_core_memory *core, uint64_t visitors, uint64_t place,
			    bool writes)
{
	struct sl_chip_memory *chip = core->chip;
	uint32_t latency = 0;

	SL_BITS_EACH(first, visitors)
		for (size_t cpu = first; cpu < chip->cores.count; cpu += 64) {
			struct sl_core_memory *other = &chip->cores.items[cpu];
			const bool in_l1 = other != core && snoop_l1(other, place, writes);
			const bool in_l2 = other->l2 != core->l2 && snoop_l2(other, place, writes);

			if (in_l1 || in_l2)
				latency = SL_MAX(latency, latency_to(core, other));
		}
	return latency;
}

uint32_t sl_coherence_snoop(struct sl_core_memory *core, uint64_t place, bool writes)
{
	struct sl_chip_memory *chip = core->chip;
	uint64_t *visitors = &chip->visitors[(place / SL_PAGE_SIZE ^ (place >> 28) * 0x9e3779b1) %
					     SL_COUNT(chip->visitors)];

	*visitors |= core->bit;
	if (SL_LIKELY(*visitors == core->bit && chip->cores.count <= 64))
		return 0;
	return snoop_cores(core, *visitors, place, writes);
}

/* Cores fight over a line if it comes back in one round after another. */
void sl_coherence_note_return(struct sl_core_memory *core, const struct sl_level1_entry *entry,
			      uint64_t place)
{
	struct sl_chip_memory *chip = core->chip;
	const uint64_t tag = place | core->l1d.line_mask;
	struct sl_bounce *bounce;

	if (SL_LIKELY(entry->tag != tag - LOST))
		return;
	SL_RAISE(core, L1D_INVALIDATION);
	bounce = &chip->bounces[(tag >> core->l1d.line_shift) % SL_COUNT(chip->bounces)];
	chip->contended |= bounce->tag == tag && bounce->round + 1 >= chip->round;
	*bounce = (struct sl_bounce){ tag, chip->round };
}
