/* Following single instructions through a core, for a device that samples them. */
#ifndef SL_TIMING_PICKER_H
#define SL_TIMING_PICKER_H

#include "arch/op.h"
#include "timing/memory/state.h"

/* What became of an instruction. */
struct sl_picked {
	uint64_t address, next; /* Its own, and that of what ran after it. */
	uint32_t opcode;
	enum sl_op_kind kind;
	uint64_t time; /* The board time at which it retired. */
	/* In cycles from its dispatch: until it was sent to its port, and until it was done. */
	uint64_t issue_latency, total_latency;
	bool mispredicted;

	/* The rest is set only if it reached memory. */
	bool has_access;
	struct sl_access_outcome access;
};

struct sl_picker {
	/* The instructions up to and with the next pick; never 0. The timing stage counts it down.
	 */
	uint64_t left;
	/* Must set .left again. Returns false to end the run there. */
	bool (*picked)(struct sl_picker *picker, const struct sl_picked *picked);
};

#endif
