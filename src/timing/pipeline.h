/*
 * The model of one core. docs/timing.md says what it has and what it leaves out.
 *
 * Nothing here steps from cycle to cycle. Instructions pass through once, in program order, and
 * each is given three times. It is dispatched when the front end has delivered it and the window
 * has room. It starts when its sources are ready and its port has served those dispatched before
 * it. It retires when it is done and all before it have retired. An in-order core differs only in
 * that nothing is dispatched until all before it have started.
 *
 * The core's clock is the time at which the latest instruction retired.
 */
#ifndef SL_TIMING_PIPELINE_H
#define SL_TIMING_PIPELINE_H

#include "timing/cost.h"
#include "timing/memory/memory.h"
#include "timing/predictor.h"

#define SL_RECENT_STORE_BITS 8

/* What changes with every instruction. The loop keeps a copy in the host's registers. */
struct sl_pipeline_times {
	sl_ticks dispatched, retired;
	sl_ticks useful; /* The sum of the steps. */
	size_t slot;	 /* In the window. */
};

struct sl_front_end {
	sl_ticks time; /* When it began to fetch from .address, and went straight on. */
	uint64_t address;
	uint32_t near[SL_CORE_MOST_NEAR_BRANCHES]; /* The latest taken branches, by address. */

	sl_ticks lead; /* How far it can get ahead of dispatch. */
	sl_ticks near_time, far_time;
	uint64_t near_mask;
	unsigned int width_shift; /* Of the bytes that it fetches in a cycle. */
};

struct sl_pipeline {
	sl_ticks ready[SL_OP_REGISTERS];
	sl_ticks ports[SL_CORE_PORTS + 1]; /* When each is free. The last is for what needs none. */
	sl_ticks fence;			   /* No access starts before this. */
	sl_ticks stop;			   /* When to look whether the run must end. */
	struct sl_pipeline_times progress;
	struct sl_stalls stalls;
	struct sl_predictor predictor;
	struct sl_core_memory *memory;
	struct sl_core_pipeline shape;
	sl_ticks step;	     /* Of one operation. */
	uint64_t l2_latency; /* A longer wait is a wait for memory. */
	struct sl_op_cost costs[SL_OP_FORMS];
	struct sl_front_end front;
	struct sl_recent_store {
		uint64_t address;
		sl_ticks ready;
	} stores[1 << SL_RECENT_STORE_BITS];
	sl_ticks window[SL_CORE_LARGEST_WINDOW]; /* A ring of the times at which they retire. */
};

/* Borrows @memory. Free *@made even if this fails. */
enum sl_status sl_pipeline_new(const struct sl_core *core, struct sl_core_memory *memory,
			       struct sl_pipeline **made, struct sl_error *err);
/* Accepts NULL. */
void sl_pipeline_free(struct sl_pipeline *pipeline);

static inline uint64_t sl_pipeline_cycle(const struct sl_pipeline *pipeline)
{
	return (uint64_t)pipeline->progress.retired / SL_TICKS_PER_CYCLE;
}

/*
 * Takes @run through, and fills in @elapsed as a timeline has it. Ends the run on the instruction
 * during which @cycles have passed, or which takes a modelled signal of @tally to its limit.
 */
void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t cycles,
		     struct sl_signal_tally *tally, uint32_t *elapsed);

#endif
