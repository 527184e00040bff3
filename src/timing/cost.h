/* What each form of instruction costs on one core, worked out from the core's file. */
#ifndef SL_TIMING_COST_H
#define SL_TIMING_COST_H

#include "arch/core.h"
#include "arch/op.h"
#include "timing/stalls.h"

/* What the pipeline must do for a form, beyond waiting for its sources and its first port. */
enum sl_cost_path {
	SL_COST_PLAIN,
	SL_COST_LOAD,
	SL_COST_STORE,
	SL_COST_OTHER_ACCESS,
	SL_COST_COMPOUND, /* It has a second port, or a list of registers. */
	SL_COST_BARRIER,
	SL_COST_SERIALIZE,
};

/* Times are in ticks. */
struct sl_op_cost {
	int32_t step; /* Its share of the core's width. */
	int32_t latency;
	int32_t grace;	 /* How long after its start the accumulator may arrive. */
	int32_t busy[2]; /* Its share of each port: the cycles that it holds a pipe, over the pipes.
			  */
	uint8_t ports[2];
	uint8_t path, kind;
	uint8_t unused[8]; /* A size of 32 makes the table quicker to index. */
};

/* The step of one operation. */
static inline int32_t sl_cost_step(const struct sl_core *core)
{
	return (int32_t)((SL_TICKS_PER_CYCLE + core->pipeline.width - 1) / core->pipeline.width);
}

void sl_costs_init(struct sl_op_cost costs[SL_OP_FORMS], const struct sl_core *core);

#endif
