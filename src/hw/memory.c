#include "hw/memory.h"

#include <inttypes.h>

#define PAGE 4096U
/* Above 4 GiB, so that the upper halves of address registers matter; within a TMC's 40 bits. */
#define LOWEST_PLACE  SL_BIT64(35)
#define ADDRESS_LIMIT SL_BIT64(40)

static int by_address(const void *left, const void *right)
{
	const struct sl_dma *a = left, *b = right;

	return SL_COMPARE(a->address, b->address);
}

enum sl_status sl_memory_add(struct sl_memory *memory, const struct sl_dma *region,
			     struct sl_error *err)
{
	SL_VEC_EACH(other, &memory->regions)
		if (region->address - other->address < other->size ||
		    other->address - region->address < region->size)
			return sl_fail(err, SL_E_INVALID, "there is memory at %#" PRIx64 " already",
				       other->address);
	if (!sl_vec_push(&memory->regions, *region))
		return sl_fail_memory(err);
	sl_vec_sort(&memory->regions, by_address);
	return SL_OK;
}

enum sl_status sl_memory_place(struct sl_memory *memory, struct sl_dma *region,
			       struct sl_error *err)
{
	uint64_t address = LOWEST_PLACE;

	/* A page is left free after each region, so that an overrun is a bus error. */
	SL_VEC_EACH(other, &memory->regions) {
		if (sl_fits(address, region->size + PAGE, other->address))
			break;
		address = SL_MAX(address, sl_round_up(other->address + other->size, PAGE) + PAGE);
	}
	if (!sl_fits(address, region->size, ADDRESS_LIMIT))
		return sl_fail(err, SL_E_LIMIT,
			       "the board's address space is full; use smaller trace buffers");
	region->address = address;
	return sl_memory_add(memory, region, err);
}

void sl_memory_remove(struct sl_memory *memory, const struct sl_dma *region)
{
	for (size_t i = 0; i < memory->regions.count; i++)
		if (memory->regions.items[i].address == region->address) {
			sl_vec_remove(&memory->regions, i);
			return;
		}
}

void sl_memory_free(struct sl_memory *memory)
{
	sl_vec_free(&memory->regions);
}

uint8_t *sl_memory_at(const struct sl_memory *memory, uint64_t address, size_t size)
{
	if (memory->mmu && address >> 63 &&
	    (address % SL_MMU_PAGE + size > SL_MMU_PAGE ||
	     !memory->mmu->translate(memory->mmu, &address)))
		return NULL;
	SL_VEC_EACH(region, &memory->regions)
		if (sl_fits(address - region->address, size, region->size))
			return region->memory + (address - region->address);
	return NULL;
}
