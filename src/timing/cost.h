/* What instructions cost. That depends only on the opcode, and not on the core or its state. */
#ifndef SL_TIMING_COST_H
#define SL_TIMING_COST_H

#include "arch/run.h"

/* What can be worked out once for each block. Other rooms store it, and never look inside. */
struct sl_block_cost {
	uint32_t cycles;
};

/* The cycles of @block's instructions from index @from up to, but without, @to. Each takes some. */
unsigned int sl_cost_of_instructions(const struct sl_block *block, unsigned int from,
				     unsigned int to);

#endif
