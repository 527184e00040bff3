/*
 * The hardware prefetchers. One follows misses on neighbouring lines, up or down, whichever
 * instructions make them. One follows the longer strides of single instructions. One fetches the
 * code after each line that missed.
 */
#include "timing/memory/parts.h"

#define CONFIDENT  2 /* Strides in a row. */
#define AT_ONCE	   2 /* Lines for each miss, so that a short burst wastes little. */
#define CODE_AHEAD 2

static void prefetch(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	struct sl_level1_entry *entry = sl_level1_choose_line(&core->l1d, place);

	if (sl_level1_holds(&core->l1d, entry, place))
		return;
	sl_refill_data(core, entry, place, cycle, SL_USE_HARDWARE_PREFETCH);
	entry->prefetched = true;
}

/* Takes @stride past the miss that it expected, and fetches up to @distance strides beyond. */
static void advance(struct sl_core_memory *core, struct sl_access_stride *stride,
		    unsigned int distance, uint64_t cycle)
{
	const uint64_t place = stride->next, bytes = (uint64_t)stride->bytes;

	stride->next += bytes;
	if (stride->confidence < CONFIDENT)
		stride->confidence++;
	if (stride->confidence < CONFIDENT)
		return;
	if (stride->ahead)
		stride->ahead--;
	for (int i = 0; i < AT_ONCE && stride->ahead < distance; i++)
		prefetch(core, place + ++stride->ahead * bytes, cycle);
}

static struct sl_access_stride *slot_of_line(struct sl_core_memory *core, uint64_t line)
{
	return &core->by_line[(line * UINT64_C(0x9e3779b97f4a7c15) >> 40) %
			      SL_COUNT(core->by_line)];
}

/* A guess wears a proven stride down before it takes its slot. */
static void guess(struct sl_core_memory *core, uint64_t line, int32_t bytes)
{
	struct sl_access_stride *slot = slot_of_line(core, line + (uint64_t)bytes);

	if (slot->confidence == CONFIDENT)
		slot->confidence--;
	else
		*slot = (struct sl_access_stride){ .next = line + (uint64_t)bytes, .bytes = bytes };
}

/* Returns whether it has taken charge of this miss. */
static bool follow_lines(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	const uint64_t line = place & ~core->l1d.line_mask;
	const int32_t size = (int32_t)core->l1d.line_mask + 1;
	struct sl_access_stride *slot = slot_of_line(core, line), stride = *slot;

	if (stride.next != line) {
		guess(core, line, size);
		guess(core, line, -size);
		return false;
	}
	*slot = (struct sl_access_stride){ 0 };
	advance(core, &stride, core->kind->prefetcher.lines, cycle);
	*slot_of_line(core, stride.next) = stride;
	return stride.confidence == CONFIDENT;
}

/* Long strides fall into few sets of L1, so they are not followed as far ahead. */
static void follow_instruction(struct sl_core_memory *core, uint64_t place, uint64_t pc,
			       uint64_t cycle)
{
	struct sl_access_stride *stride =
		&core->by_instruction[pc / SL_A64_SIZE % SL_COUNT(core->by_instruction)];
	const int64_t reach = core->kind->prefetcher.stride;
	int64_t bytes = (int64_t)(place - stride->next + (uint64_t)stride->bytes);

	if (stride->bytes && place == stride->next) {
		advance(core, stride, (core->kind->prefetcher.lines + 1) / 2, cycle);
		return;
	}
	if (bytes < -reach || bytes > reach)
		bytes = 0;
	*stride = (struct sl_access_stride){ place + (uint64_t)bytes, (int32_t)bytes,
					     .confidence = 1 };
}

void sl_prefetcher_follow_data(struct sl_core_memory *core, uint64_t place, uint64_t pc,
			       uint64_t cycle)
{
	if (!follow_lines(core, place, cycle))
		follow_instruction(core, place, pc, cycle);
}

void sl_prefetcher_follow_code(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	for (unsigned int i = 0; i < SL_MIN(core->kind->prefetcher.lines, CODE_AHEAD); i++) {
		struct sl_level1_entry *entry;

		place += core->l1i.line_mask + 1;
		entry = sl_level1_choose_line(&core->l1i, place);
		if (!sl_level1_holds(&core->l1i, entry, place)) {
			sl_refill_code(core, entry, place, cycle);
			entry->prefetched = true;
		}
	}
}
