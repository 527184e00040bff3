/*
 * A branch predictor: two-bit counters chosen by address and recent history for conditional
 * branches, the last target for indirect ones, and a stack for returns.
 */
#ifndef SL_TIMING_PREDICTOR_H
#define SL_TIMING_PREDICTOR_H

#include "arch/geometry.h"
#include "arch/run.h"
#include "base/error.h"

struct sl_predictor {
	uint8_t *counters; /* 0 and 1 predict "not taken"; 2 and 3, "taken". */
	uint64_t *targets, *returns;
	uint64_t counter_mask, target_mask, return_mask, history_mask;
	uint64_t history; /* The latest conditional branch is in bit 0. */
	uint32_t depth;	  /* Of calls. The stack is a ring, so a deep one loses its oldest. */
};

enum sl_status sl_predictor_init(struct sl_predictor *predictor,
				 const struct sl_predictor_geometry *geometry,
				 struct sl_error *err);
void sl_predictor_release(struct sl_predictor *predictor);

static inline bool sl_predictor_misses_direction(struct sl_predictor *predictor,
						 const struct sl_block *block, uint64_t next)
{
	static const uint8_t learned[4][2] = { { 0, 1 }, { 0, 2 }, { 1, 3 }, { 2, 3 } };
	uint64_t end = sl_block_end(block), taken = next != end;
	uint64_t index = (end / SL_A64_SIZE ^ predictor->history) & predictor->counter_mask;
	uint64_t counter = predictor->counters[index];

	predictor->counters[index] = learned[counter][taken];
	predictor->history = (2 * predictor->history + taken) & predictor->history_mask;
	return counter >> 1 ^ taken;
}

static inline bool sl_predictor_misses_target(struct sl_predictor *predictor,
					      const struct sl_block *block, uint64_t next)
{
	uint64_t end = sl_block_end(block), *target, guess;

	if (block->class & SL_A64_RETURN)
		return predictor->returns[--predictor->depth & predictor->return_mask] != next;
	if (block->class & SL_A64_CALL)
		predictor->returns[predictor->depth++ & predictor->return_mask] = end;
	if (!(block->class & SL_A64_INDIRECT))
		return false;
	target = &predictor->targets[end / SL_A64_SIZE & predictor->target_mask];
	guess = *target;
	*target = next;
	return guess != next;
}

/* Learns that @next ran after @block. Returns whether it would have guessed otherwise. */
static inline bool sl_predictor_misses(struct sl_predictor *predictor, const struct sl_block *block,
				       uint64_t next)
{
	if (SL_LIKELY(block->class & SL_A64_CONDITIONAL))
		return sl_predictor_misses_direction(predictor, block, next);
	return block->class & (SL_A64_CALL | SL_A64_INDIRECT) &&
	       sl_predictor_misses_target(predictor, block, next);
}

#endif
