/*
 * A branch predictor after Seznec's TAGE. A branch's direction, or an indirect branch's target, is
 * looked up by its address with several lengths of history, and the longest that is known decides.
 * Returns have a stack. The history is a hash of the latest taken branches, a bit for each.
 */
#ifndef SL_TIMING_PREDICTOR_H
#define SL_TIMING_PREDICTOR_H

#include "arch/core.h"
#include "arch/run.h"

#define SL_DIRECTION_TABLES 4
#define SL_TARGET_TABLES    3

/* A counter runs from 0 to 7. */
static inline bool sl_counter_says_taken(uint8_t counter)
{
	return counter >> 2;
}

/* What a branch does, whatever the history. */
struct sl_bias {
	uint8_t counter;
	uint8_t doubt; /* Counts down while the counter is right. At 0 no history is looked up. */
};

struct sl_predictor {
	struct sl_bias *biases;
	struct sl_direction *directions; /* Every length of history shares these... */
	struct sl_target *targets;	 /* ...and these. */
	uint64_t *returns;
	uint64_t entry_mask, target_mask, return_mask;
	uint64_t history, direction_history[SL_DIRECTION_TABLES], target_history[SL_TARGET_TABLES];
	uint32_t depth; /* Of calls. The stack is a ring, so a deep one loses its oldest. */
};

/* Release @predictor even if this fails. */
enum sl_status sl_predictor_init(struct sl_predictor *predictor,
				 const struct sl_core_predictor *sizes, struct sl_error *err);
void sl_predictor_release(struct sl_predictor *predictor);

/* What sl_predictor_misses() calls for the harder branches. @end is the address after one. */
bool sl_predictor_misses_direction(struct sl_predictor *predictor, struct sl_bias *bias,
				   uint64_t end, bool taken);
bool sl_predictor_misses_target(struct sl_predictor *predictor, uint64_t end, uint64_t target);

/* Learns that @next ran after @block. Returns whether it would have guessed otherwise. */
static inline bool sl_predictor_misses(struct sl_predictor *predictor, const struct sl_block *block,
				       uint64_t next)
{
	const uint64_t end = sl_block_end(block);

	if (SL_LIKELY(block->class & SL_A64_CONDITIONAL)) {
		struct sl_bias *bias =
			&predictor->biases[end / SL_A64_SIZE & predictor->entry_mask];

		return (bias->doubt | (sl_counter_says_taken(bias->counter) ^ (next != end))) &&
		       sl_predictor_misses_direction(predictor, bias, end, next != end);
	}
	if (block->class & SL_A64_RETURN)
		return predictor->returns[--predictor->depth & predictor->return_mask] != next;
	if (block->class & SL_A64_CALL)
		predictor->returns[predictor->depth++ & predictor->return_mask] = end;
	return block->class & SL_A64_INDIRECT && sl_predictor_misses_target(predictor, end, next);
}

/* After that, adds the block's branch to the history if it was taken. */
static inline void sl_predictor_follow(struct sl_predictor *predictor, const struct sl_block *block,
				       uint64_t next)
{
	const uint64_t end = sl_block_end(block), history = predictor->history;

	predictor->history = next == end
				     ? history
				     : 2 * history ^ (uint32_t)(end + 2 * next) * 0x9e3779b1U >> 24;
}

#endif
