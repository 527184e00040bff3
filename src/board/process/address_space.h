/* A process's code as side-band records have described it, and what they must describe next. */
#ifndef SL_BOARD_PROCESS_ADDRESS_SPACE_H
#define SL_BOARD_PROCESS_ADDRESS_SPACE_H

#include "base/map.h"
#include "board/feed/block_table.h"
#include "board/process/images.h"

struct sl_guest_space {
	sl_task_mappings mappings;
	struct sl_map patches; /* By address: instructions that are not a file's. */
};

/* What a reader of the capture must be told before a block runs. */
struct sl_space_update {
	bool new_mapping; /* It needs an MMAP record. */
	bool new_code;	  /* It needs a TEXT_POKE record, as no file holds its instructions. */
	bool replaces;	  /* Other code has run at these addresses before. */
};

/* Brings @space up to date with block @id of @table. */
enum sl_status sl_guest_space_add_block(struct sl_guest_space *space,
					const struct sl_guest_images *images,
					const struct sl_block_table *table, uint32_t id,
					struct sl_space_update *update, struct sl_error *err);
/* False if the instruction is not known. */
bool sl_guest_space_read(const struct sl_guest_space *space, uint64_t address, uint32_t *opcode);
void sl_guest_space_free(struct sl_guest_space *space);

#endif
