/*
 * The TLBs and their walks. A walk reads its last entry through the L2, and finds the levels above
 * that in a cache of its own.
 */
#include "timing/memory/parts.h"

#define ENTRY_SIZE 8
/* Set in a huge page's number. No small page's has it. */
#define HUGE_NUMBER (SL_PLACE_ADDRESS / SL_PAGE_SIZE + 1)

struct page {
	uint64_t size, number;
	uint64_t offset; /* From an address to its place. */
};

/* Linux gives a huge page to each aligned stretch that lies whole in anonymous memory. */
static struct page find_page(const struct sl_core_memory *core, uint64_t address)
{
	const struct sl_region *region = sl_regions_find(core->regions, address);
	const enum sl_region_kind least =
		core->chip->dram->small_pages ? SL_REGION_HUGE : SL_REGION_ANONYMOUS;
	const uint64_t start = sl_round_down(address, SL_HUGE_PAGE_SIZE);
	struct page page = { SL_PAGE_SIZE, address / SL_PAGE_SIZE, core->space };

	if (!region)
		return page;
	if (region->kind == SL_REGION_SHARED)
		page.offset = SL_PLACE_SHARED + region->offset % SL_BIT64(62);
	else if (region->kind >= least && start >= region->start &&
		 region->end - start >= SL_HUGE_PAGE_SIZE)
		page = (struct page){ SL_HUGE_PAGE_SIZE, HUGE_NUMBER | address / SL_HUGE_PAGE_SIZE,
				      core->space };
	return page;
}

static uint64_t walk(struct sl_core_memory *core, struct page page, uint64_t cycle)
{
	const uint64_t start = SL_MAX(cycle, sl_buffers_next_free(&core->walks));
	const uint64_t place = SL_PLACE_TABLE | core->space | page.number * ENTRY_SIZE;
	const uint64_t end =
		sl_beyond_read(core, place, start, 0).cycle + core->kind->walker.latency;

	sl_buffers_take(&core->walks, start, end - start);
	return end;
}

/* Returns when L1's TLB has the page. */
static uint64_t refill(struct sl_core_memory *core, bool is_data, struct page page, uint64_t cycle)
{
	const uint64_t key = (core->space >> 8 | page.number) * SL_PAGE_SIZE;

	sl_raise(core, is_data ? SL_SIGNAL_DTLB_REFILL : SL_SIGNAL_ITLB_REFILL);
	sl_raise(core, SL_SIGNAL_L2_TLB_REQUEST);
	cycle += core->kind->l2_tlb.latency;
	if (!sl_outer_touch(&core->l2_tlb, key, false).missed)
		return cycle;
	sl_raise(core, SL_SIGNAL_L2_TLB_REFILL);
	sl_raise(core, is_data ? SL_SIGNAL_DTLB_WALK : SL_SIGNAL_ITLB_WALK);
	return walk(core, page, cycle);
}

struct sl_level1_entry *sl_translation_search(struct sl_core_memory *core, struct sl_level1 *tlb,
					      uint64_t address, uint64_t *cycle)
{
	const struct page page = find_page(core, address);
	const uint64_t tag = address | (page.size - 1);
	struct sl_level1_entry *entry = sl_level1_choose(tlb, page.number, tag);

	if (entry->tag != tag) {
		const uint64_t asked = *cycle;

		*cycle = refill(core, tlb == &core->dtlb, page, asked);
		core->translating += *cycle - asked;
		*entry = (struct sl_level1_entry){ tag, .mask = page.size - 1,
						   .offset = page.offset };
	}
	sl_level1_point(tlb, address, entry);
	return entry;
}

/* L1's TLBs hold addresses of one space, and what was mapped there when they were filled. */
void sl_core_memory_enter(struct sl_core_memory *core, const struct sl_context *context)
{
	const uint64_t space = SL_FIELD(SL_PLACE_SPACE, context->space);
	const uint64_t version = context->regions ? context->regions->version : 0;

	if (space != core->space || version != core->regions_version) {
		sl_level1_clear(&core->dtlb);
		sl_level1_clear(&core->itlb);
		core->fetched = 0;
	}
	core->space = space;
	core->regions = context->regions;
	core->regions_version = version;
}
