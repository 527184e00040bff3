#include "image/elf/frame_index.h"

#include <dwarf.h>

#include "base/bits.h"
#include "base/bytes.h"

#define HEADER_SIZE 12
#define ROW_SIZE    8

struct sl_frame_index sl_frame_index_of(const struct sl_elf *elf)
{
	/* The version and the three encodings that every linker uses. */
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header;
	const uint8_t *table = sl_elf_section_bytes(elf, ".eh_frame_hdr", &header);

	if (!table || header.sh_size < HEADER_SIZE || memcmp(table, usual, sizeof(usual)) != 0)
		return (struct sl_frame_index){ 0 };
	/* A linker that drops duplicates late leaves unused rows at the end. */
	return (struct sl_frame_index){
		.rows = table + HEADER_SIZE,
		.count = SL_MIN(sl_load32(table + HEADER_SIZE - sizeof(uint32_t)),
				(header.sh_size - HEADER_SIZE) / ROW_SIZE),
		.base = header.sh_addr,
	};
}

static uint64_t load_address(const struct sl_frame_index *index, const uint8_t *field)
{
	return index->base + (uint64_t)sl_sign_extend(sl_load32(field), 32);
}

struct sl_indexed_function sl_frame_index_row(const struct sl_frame_index *index, size_t row)
{
	const uint8_t *fields = index->rows + row * ROW_SIZE;

	return (struct sl_indexed_function){ load_address(index, fields),
					     load_address(index, fields + sizeof(uint32_t)) };
}

uint64_t sl_frame_index_find(const struct sl_frame_index *index, uint64_t address)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sl_frame_index_row(index, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? sl_frame_index_row(index, low - 1).entry : 0;
}
