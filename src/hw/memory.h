/* Memory as devices see it: regions of the host's, each at a bus address. */
#ifndef SL_HW_MEMORY_H
#define SL_HW_MEMORY_H

#include "arch/bus.h"
#include "base/vec.h"

#define SL_MMU_PAGE 4096U

/* A kernel gives the buffers of a CPU's own devices by its virtual addresses, which have bit 63. */
struct sl_mmu {
	/* Makes @address physical. False if it is not mapped. */
	bool (*translate)(struct sl_mmu *mmu, uint64_t *address);
};

/* All zeroes has no regions. */
struct sl_memory {
	SL_VEC(struct sl_dma) regions; /* By address. */
	struct sl_mmu *mmu;	       /* May be NULL. */
};

/* Adds a region at its own address, where nothing else may be. */
enum sl_status sl_memory_add(struct sl_memory *memory, const struct sl_dma *region,
			     struct sl_error *err);
/* Chooses its address first. */
enum sl_status sl_memory_place(struct sl_memory *memory, struct sl_dma *region,
			       struct sl_error *err);
void sl_memory_remove(struct sl_memory *memory, const struct sl_dma *region);
void sl_memory_free(struct sl_memory *memory);

/* NULL unless one region holds all @size bytes, and one page if they are virtual: a bus error. */
uint8_t *sl_memory_at(const struct sl_memory *memory, uint64_t address, size_t size);

#endif
