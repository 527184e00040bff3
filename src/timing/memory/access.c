/*
 * Every access that is not a plain hit.
 *
 * A refill of L1 counts when the program first uses the line, whether or not a prefetcher had
 * already asked for it. So a sample names an instruction that needed the line.
 */
#include "timing/memory/parts.h"

#define STREAMS_AFTER 4 /* Lines that were written whole, in a row. */

/* In bytes. A longer access is part of a copy or fill, which takes its lines one after another. */
#define LONGEST_IN_REGISTERS 256
#define COPIED_IN_A_CYCLE    32

/* Returns the place of @address, and moves *@cycle on to when that is known. */
static inline uint64_t translate(struct sl_core_memory *core, struct sl_level1 *tlb,
				 uint64_t address, uint64_t *cycle)
{
	struct sl_level1_entry *entry;

	address &= SL_PLACE_ADDRESS; /* A pointer may have a tag in its top byte. */
	entry = sl_level1_hinted(tlb, address);
	if (!entry->tag || (address | entry->mask) != entry->tag)
		entry = sl_translation_search(core, tlb, address, cycle);
	entry->used = ++core->uses;
	return address + entry->offset;
}

static inline void check_limits(struct sl_signal_tally *tally)
{
	SL_BITS_EACH(signal, tally->limited & SL_SIGNAL_RANGE(ITLB_REFILL, BUS_ACCESS))
		tally->full |= tally->counts[signal] >= tally->limits[signal];
}

/* Whether the core expects this line to be written whole, and so does not read it. */
static bool is_streaming(struct sl_core_memory *core, uint64_t place)
{
	const uint64_t line = place & ~core->l1d.line_mask, size = core->l1d.line_mask + 1;

	if (line != core->next_written || core->stored < size)
		core->whole_lines = 0;
	else if (core->whole_lines < STREAMS_AFTER)
		core->whole_lines++;
	core->next_written = line + size;
	/* The stores that cross into a line count towards the one before, so it may have more. */
	core->stored = core->whole_lines ? SL_MIN(core->stored - size, size) : size / 2;
	return core->whole_lines == STREAMS_AFTER;
}

static void count_refill(struct sl_core_memory *core, const struct sl_level1_entry *line,
			 enum sl_memory_use use)
{
	core->farthest_refill = SL_MAX(core->farthest_refill, line->source);
	sl_raise(core, SL_SIGNAL_L1D_REFILL);
	sl_raise(core,
		 use >= SL_USE_STORE ? SL_SIGNAL_L1D_STORE_REFILL : SL_SIGNAL_L1D_LOAD_REFILL);
}

/* Takes a line that is here but clean from the other cores. Returns when that had a buffer. */
static uint64_t own(struct sl_core_memory *core, struct sl_level1_entry *line, uint64_t cycle)
{
	const uint32_t latency = sl_coherence_snoop(core, line->tag, true);

	if (!latency)
		return cycle;
	cycle = sl_buffers_take(&core->l1_misses, cycle, latency);
	line->ready = SL_MAX(line->ready, cycle) + latency;
	line->source = SL_MEMORY_PEER;
	return cycle;
}

static struct sl_served use_line(struct sl_core_memory *core, uint64_t address, uint64_t place,
				 uint64_t pc, uint64_t cycle, enum sl_memory_use use)
{
	struct sl_level1_entry *line = sl_level1_choose_line(&core->l1d, place);
	const bool held = sl_level1_holds(&core->l1d, line, place), writes = use >= SL_USE_UPDATE;
	const bool is_new = !held || line->prefetched;
	struct sl_served served = { cycle, SL_MEMORY_L1 };

	if (is_new && use == SL_USE_STORE && is_streaming(core, place))
		use = SL_USE_ZERO;
	if (!held)
		served.cycle = sl_refill_data(core, line, place, cycle, use);
	else if (writes && !line->dirty)
		served.cycle = own(core, line, cycle);
	if (line->ready > cycle)
		served.level = line->source;
	/* Stores to a line that is seldom here fill all their buffers. */
	if (use == SL_USE_LOAD || use == SL_USE_UPDATE || (writes && line->contested))
		served.cycle = SL_MAX(cycle, line->ready);
	line->used = ++core->uses;
	line->dirty |= writes;
	line->prefetched = false;
	sl_level1_point(&core->l1d, address, line);
	if (is_new)
		count_refill(core, line, use);
	if (is_new && use != SL_USE_ZERO && use != SL_USE_PREFETCH)
		sl_prefetcher_follow_data(core, place, pc, cycle);
	return served;
}

static struct sl_served use_address(struct sl_core_memory *core, uint64_t address, uint64_t pc,
				    uint64_t cycle, enum sl_memory_use use)
{
	uint64_t translated = cycle;
	const uint64_t place = translate(core, &core->dtlb, address, &translated);
	struct sl_served served = use_line(core, address, place, pc, translated, use);

	/* A prefetch does not hold up what follows it while its page is looked for. */
	if (use == SL_USE_PREFETCH)
		served.cycle -= translated - cycle;
	return served;
}

/* To use a line twice running changes nothing, so QEMU may report a pair as one access or two. */
struct sl_served sl_core_memory_search(struct sl_core_memory *core, const struct sl_access *access,
				       uint64_t pc, uint64_t cycle, enum sl_memory_use use)
{
	const bool is_copy = access->size > LONGEST_IN_REGISTERS;
	struct sl_served slowest = { cycle, SL_MEMORY_L1 };
	uint64_t address = access->address;

	if (is_copy && use == SL_USE_STORE)
		use = SL_USE_ZERO;
	do {
		const struct sl_served served = use_address(core, address, pc, cycle, use);

		slowest.cycle = SL_MAX(slowest.cycle, served.cycle);
		slowest.level = SL_MAX(slowest.level, served.level);
		address = (address | core->l1d.line_mask) + 1;
		cycle += is_copy ? (core->l1d.line_mask + 1) / COPIED_IN_A_CYCLE : 0;
	} while (address - access->address < access->size);
	check_limits(core->tally);
	return slowest;
}

struct sl_served sl_core_memory_search_code(struct sl_core_memory *core, uint64_t address,
					    uint64_t cycle)
{
	const uint64_t place = translate(core, &core->itlb, address, &cycle);
	struct sl_level1_entry *line = sl_level1_choose_line(&core->l1i, place);
	const bool held = sl_level1_holds(&core->l1i, line, place);
	const bool is_new = !held || line->prefetched;
	struct sl_served served = { cycle, SL_MEMORY_L1 };

	if (!held)
		sl_refill_code(core, line, place, cycle);
	if (line->ready > cycle)
		served = (struct sl_served){ line->ready, line->source };
	line->used = ++core->uses;
	line->prefetched = false;
	sl_level1_point(&core->l1i, address, line);
	if (is_new) {
		sl_raise(core, SL_SIGNAL_L1I_REFILL);
		sl_prefetcher_follow_code(core, place, cycle);
	}
	check_limits(core->tally);
	return served;
}
