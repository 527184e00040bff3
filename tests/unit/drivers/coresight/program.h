/* A random program in real A64, and threads that take random ways through it. */
#ifndef SL_TESTS_DRIVERS_CORESIGHT_PROGRAM_H
#define SL_TESTS_DRIVERS_CORESIGHT_PROGRAM_H

#include "arch/run.h"

#define PROGRAM_REGIONS 3 /* Near and far apart, so that addresses take every form. */
#define REGION_BLOCKS	96
#define REGION_WORDS	(REGION_BLOCKS * 6)
#define PROGRAM_BLOCKS	(PROGRAM_REGIONS * REGION_BLOCKS)
#define WALK_MOST	1024 /* Blocks in one run. */

struct program {
	struct region {
		uint64_t address;
		uint32_t code[REGION_WORDS];
	} regions[PROGRAM_REGIONS];
	struct sl_block blocks[PROGRAM_BLOCKS]; /* A direct branch's tag is its target's index. */
};

void program_make(struct program *program, uint64_t *seed);
/* NULL outside the program. */
const struct region *program_region(const struct program *program, uint64_t address);
uint32_t program_opcode(const struct program *program, uint64_t address);

/* All zeroes is at the program's start. */
struct walker {
	uint32_t block, from;
	uint32_t stack[32]; /* Deeper than a tracer's. */
	unsigned int depth;
	uint32_t path[WALK_MOST];
};

uint64_t walker_pc(const struct walker *walker, const struct program *program);
/* At most @blocks, the last perhaps in part. A system call ends the run. */
struct sl_run walker_run(struct walker *walker, const struct program *program, size_t blocks,
			 uint64_t *seed);

#endif
