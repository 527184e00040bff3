/* The blocks and mappings that one process's plugin has described, by their ids. */
#ifndef SL_BOARD_CODE_H
#define SL_BOARD_CODE_H

#include "board/tap.h"

/* A block's tag. */
enum {
	SL_BLOCK_UNKNOWN,
	SL_BLOCK_NEW,	  /* It has not run in this process, or not since the probes changed. */
	SL_BLOCK_WATCHED, /* It has a probe, or may break the path: it runs by itself. */
	SL_BLOCK_PLAIN,
};

struct sl_code_mapping {
	uint64_t start, end, offset;
	const char *path; /* Empty if it has no file; NULL if it is not described yet. */
};

struct sl_code {
	SL_VEC(struct sl_block) blocks;
	SL_VEC(uint32_t) homes; /* Each block's mapping. */
	SL_VEC(struct sl_code_mapping) mappings;
	size_t records; /* How many descriptions have been read. */

	/* Of the threads that describe code. One's blocks may be run by any other. */
	SL_VEC(struct sl_tap *) taps;
	/* After a fork, QEMU goes on with the blocks that it had, and they are described there. */
	struct sl_code *parent;
	unsigned int users;

	SL_VEC(char *) chunks; /* Hold the instructions and paths. */
	size_t chunk_room;
};

/* NULL when memory runs out. */
struct sl_code *sl_code_new(struct sl_code *parent);
void sl_code_release(struct sl_code *code);

enum sl_status sl_code_add_tap(struct sl_code *code, struct sl_tap *tap, struct sl_error *err);
enum sl_status sl_code_remove_tap(struct sl_code *code, struct sl_tap *tap, struct sl_error *err);
/* Takes in all that @tap has described. */
enum sl_status sl_code_read(struct sl_code *code, struct sl_tap *tap, struct sl_error *err);

/* Makes sure that blocks.items[@id] is there, and its mapping. The table may move. */
enum sl_status sl_code_require(struct sl_code *code, uint32_t id, struct sl_error *err);

static inline const struct sl_code_mapping *sl_code_home(const struct sl_code *code, uint32_t id)
{
	return &code->mappings.items[code->homes.items[id]];
}

#endif
