/* .eh_frame_hdr: where each function starts, and where in .eh_frame it is described. */
#ifndef SL_IMAGE_ELF_FRAME_INDEX_H
#define SL_IMAGE_ELF_FRAME_INDEX_H

#include "image/elf/elf.h"

struct sl_frame_index {
	const uint8_t *rows; /* By the start of their functions. */
	size_t count;
	uint64_t base;
};

/* Addresses, as linked. */
struct sl_indexed_function {
	uint64_t start, entry;
};

/* Empty if @elf has none, or an unusual one. */
struct sl_frame_index sl_frame_index_of(const struct sl_elf *elf);
struct sl_indexed_function sl_frame_index_row(const struct sl_frame_index *index, size_t row);
/* The entry of the last function to start at or before @address, or 0. */
uint64_t sl_frame_index_find(const struct sl_frame_index *index, uint64_t address);

#endif
