/* One core's timing stage, and a path to send through it. */
#ifndef SL_TESTS_TIMING_CORE_RIG_H
#define SL_TESTS_TIMING_CORE_RIG_H

#include "timing/timing.h"

#define CORE_RIG_BLOCKS 64
#define CORE_RIG_LENGTH 24
#define ALL_IN_DETAIL	UINT32_MAX

struct core_rig {
	struct sl_platform platform;
	struct sl_timing *timing;
	struct sl_picker *picker; /* NULL unless a test sets it. */
	uint64_t time, counts[SL_SIGNALS];

	size_t block_count;
	struct sl_block blocks[CORE_RIG_BLOCKS];
	uint32_t code[CORE_RIG_BLOCKS][CORE_RIG_LENGTH];
	struct sl_op decoded[CORE_RIG_BLOCKS][CORE_RIG_LENGTH];
	const struct sl_op *ops[CORE_RIG_BLOCKS];

	SL_VEC(uint32_t) path;
	SL_VEC(struct sl_access) accesses;
	struct sl_run run; /* The latest. The next begins where it ended. */
};

/* With NULL for @core, the platform is untimed. */
struct core_rig *core_rig_new(const char *core, uint32_t thousands_in_detail);
void core_rig_free(struct core_rig *rig);

/* Returns the block's id. */
uint32_t core_rig_block(struct core_rig *rig, uint64_t address, const uint32_t *code,
			size_t length);
#define CORE_RIG_BLOCK(rig, address, ...)                               \
	core_rig_block(rig, address, (const uint32_t[]){ __VA_ARGS__ }, \
		       SL_COUNT(((const uint32_t[]){ __VA_ARGS__ })))

/* Adds a block to the path; and an access of 8 bytes, by its instruction at @index. */
void core_rig_visit(struct core_rig *rig, uint32_t id);
void core_rig_access(struct core_rig *rig, unsigned int index, uint64_t address);

/* Takes one run of what is left of the path, and adds up its counts. NULL if nothing is left. */
const struct sl_run_timeline *core_rig_step(struct core_rig *rig, struct sl_signal_tally tally,
					    uint64_t deadline);
/* Takes all that is left. Returns how often that raised @signal. */
uint64_t core_rig_finish(struct core_rig *rig, enum sl_signal signal);

#endif
