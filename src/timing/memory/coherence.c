/*
 * Keeps the cores' caches coherent. A line that is dirty in an L1 is in no other core, so only a
 * miss or the first store to a line must ask the others, and it asks only those that have ever
 * used the page.
 */
#include "base/parse.h"
#include "timing/memory/parts.h"

/*
 * Taken from the tag of a line that another core has written. What remains matches no line. In
 * place of when it arrived, such an entry has when it was last used.
 */
#define LOST UINT64_C(1)

#define AT_ONCE	      32 /* A core that is back within this many uses never stopped needing the line. */
#define FIGHT_ROUNDS  4
#define FORGET_ROUNDS 256 /* Then the rivals are counted anew. */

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
		*line = (struct sl_level1_entry){ .tag = line->tag - LOST, .ready = line->used };
	return true;
}

static bool snoop_l2(struct sl_core_memory *other, uint64_t place, bool writes)
{
	return sl_outer_snoop(other->l2, place, writes) >= (writes ? SL_LINE_CLEAN : SL_LINE_DIRTY);
}

__attribute__((noinline)) static uint32_t
snoop_cores(struct sl_core_memory *core, uint64_t visitors, uint64_t place, bool writes)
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

/* Returns how many cores fight over a line that is wanted back @at_once, or keeps coming back. */
static uint32_t count_rivals(struct sl_core_memory *core, uint64_t line, bool at_once)
{
	struct sl_chip_memory *chip = core->chip;
	struct sl_bounce *bounce = &chip->bounces[line % SL_COUNT(chip->bounces)];
	const bool again = bounce->line == line && bounce->round + FIGHT_ROUNDS >= chip->round;

	if (!again || bounce->since + FORGET_ROUNDS < chip->round)
		*bounce = (struct sl_bounce){ line, .since = chip->round };
	bounce->round = chip->round;
	bounce->cores |= core->bit;
	return again || at_once ? (uint32_t)SL_MAX(__builtin_popcountll(bounce->cores), 2) : 0;
}

/*
 * On a chip, a line goes round its rivals, and each uses it for about as long as it takes to move.
 * Here they all have it in their own turn of one round. So a round should last for one lap, and a
 * core that wants the line back at once waits for the rest of that. A reader's last move is the one
 * that it makes to write.
 */
struct sl_transfer sl_coherence_bring(struct sl_core_memory *core,
				      const struct sl_level1_entry *entry, uint64_t place,
				      bool writes)
{
	const uint32_t latency = sl_coherence_snoop(core, place, writes);
	const bool at_once = latency && core->uses - entry->ready < AT_ONCE;
	uint32_t lap;

	if (SL_LIKELY(entry->tag != (place | core->l1d.line_mask) - LOST))
		return (struct sl_transfer){ latency, false };
	sl_raise(core, SL_SIGNAL_L1D_INVALIDATION);
	lap = 2 * latency * count_rivals(core, place >> core->l1d.line_shift, at_once);
	core->chip->lap = SL_MAX(core->chip->lap, lap * SL_SECOND / core->hertz);
	return (struct sl_transfer){ at_once ? lap - (2 - writes) * latency : latency, at_once };
}
