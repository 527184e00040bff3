/* What the perf core has been told of a process's code, and what it must be told next. */
#ifndef SL_BOARD_SPACE_H
#define SL_BOARD_SPACE_H

#include <sys/stat.h>

#include "base/map.h"
#include "board/code.h"
#include "image/symbols.h"

/* An ELF file that code has run from. */
struct sl_binary {
	struct stat identity;
	struct sl_elf *elf;
	struct sl_symbols symbols;
	bool symbols_tried;
	struct sl_error shortage; /* Why they are missing, if that is not the file's doing. */
};

typedef SL_VEC(struct sl_binary *) sl_binaries;

enum sl_status sl_binaries_check(const sl_binaries *binaries, struct sl_error *err);
void sl_binaries_free(sl_binaries *binaries);

struct sl_region {
	uint64_t start, end, offset;
	struct sl_binary *binary; /* NULL if it has no file. */
};

struct sl_space {
	SL_VEC(struct sl_region) regions; /* Never overlapping. */
	struct sl_map patches;		  /* By address: instructions that are not a file's. */
	struct sl_map files;		  /* By the id of a mapping: its binary, or NULL. */
};

/* What is new about a block that is about to run. */
struct sl_novelty {
	bool region;   /* It lies in one that nobody has heard of. */
	bool code;     /* Its instructions are not, or not all, what a reader would find. */
	bool replaces; /* Other code has run at these addresses before. */
};

/* Brings @space up to date with block @id. */
enum sl_status sl_space_admit(struct sl_space *space, sl_binaries *binaries,
			      const struct sl_code *code, uint32_t id, struct sl_novelty *novelty,
			      struct sl_error *err);
const struct sl_region *sl_space_region(const struct sl_space *space, uint64_t address);
/* False if the instruction is not known. */
bool sl_space_read(const struct sl_space *space, uint64_t address, uint32_t *opcode);
void sl_space_free(struct sl_space *space);

static inline uint64_t sl_region_offset(const struct sl_region *region, uint64_t address)
{
	return address - region->start + region->offset;
}

/* Loads the file's symbols the first time. NULL if no function is known there. */
const struct sl_symbol *sl_region_function(const struct sl_region *region, uint64_t address);

#endif
