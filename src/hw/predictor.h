/*
 * A branch predictor: two-bit counters chosen by address and recent history for conditional
 * branches, the last target for indirect ones, and a stack for returns.
 */
#ifndef SL_HW_PREDICTOR_H
#define SL_HW_PREDICTOR_H

#include "arch/geometry.h"
#include "arch/run.h"
#include "base/error.h"

struct sl_predictor {
	uint8_t *counters; /* 0 and 1 predict "not taken"; 2 and 3, "taken". */
	uint64_t *targets, *returns;
	uint32_t counter_mask, target_mask, return_mask, history_mask;
	uint32_t history; /* The latest conditional branch is in bit 0. */
	uint32_t depth;	  /* Of calls. The stack is a ring, so a deep one loses its oldest. */
};

enum sl_status sl_predictor_init(struct sl_predictor *predictor,
				 const struct sl_predictor_geometry *geometry,
				 struct sl_error *err);
void sl_predictor_release(struct sl_predictor *predictor);

static inline bool sl_predictor_misses_direction(struct sl_predictor *predictor, uint64_t end,
						 bool taken)
{
	static const uint8_t learned[2][4] = { { 0, 0, 1, 2 }, { 1, 2, 3, 3 } };
	uint64_t index = (end / SL_A64_SIZE ^ predictor->history) & predictor->counter_mask;
	unsigned int counter = predictor->counters[index];

	predictor->counters[index] = learned[taken][counter];
	predictor->history = (predictor->history << 1 | taken) & predictor->history_mask;
	return counter >> 1 != taken;
}

static inline bool sl_predictor_misses_target(struct sl_predictor *predictor, uint64_t end,
					      uint64_t next)
{
	uint64_t *target = &predictor->targets[end / SL_A64_SIZE & predictor->target_mask];
	bool missed = *target != next;

	*target = next;
	return missed;
}

/* Learns that @next ran after @block. Returns whether it would have guessed otherwise. */
static inline bool sl_predictor_misses(struct sl_predictor *predictor, const struct sl_block *block,
				       uint64_t next)
{
	uint64_t end = sl_block_end(block);

	if (block->class & SL_A64_CONDITIONAL)
		return sl_predictor_misses_direction(predictor, end, next != end);
	if (block->class & SL_A64_RETURN)
		return predictor->returns[--predictor->depth & predictor->return_mask] != next;
	if (block->class & SL_A64_CALL)
		predictor->returns[predictor->depth++ & predictor->return_mask] = end;
	return block->class & SL_A64_INDIRECT && sl_predictor_misses_target(predictor, end, next);
}

#endif
