/*
 * The model of one core. docs/timing.md says what it has and what it leaves out.
 *
 * Blocks pass through in one of two ways. In detail (detail.c), each instruction waits for what it
 * needs. That is slow, so a block that has been timed often enough is charged its average instead
 * (averages.c), until the next turn in detail or the next long wait for memory. Either way every
 * fetch and access goes through the caches, and every branch through the predictor. The choice
 * follows only from what ran, never from where runs are cut. Only a picker (picks.c) changes it.
 *
 * The core's clock is the time at which the latest instruction retired.
 */
#ifndef SL_TIMING_PIPELINE_H
#define SL_TIMING_PIPELINE_H

#include "timing/memory/memory.h"
#include "timing/picker.h"
#include "timing/timeline.h"

struct sl_pipeline;

/* Borrows @core and @memory. Free *@made even if this fails. */
enum sl_status sl_pipeline_new(const struct sl_core *core, struct sl_core_memory *memory,
			       struct sl_pipeline **made, struct sl_error *err);
/* Accepts NULL. */
void sl_pipeline_free(struct sl_pipeline *pipeline);

/*
 * Takes @run through, and fills in the cycles and mispredictions of @timeline. Ends the run on the
 * instruction during which @cycles have passed, or which takes a modelled signal of @tally to its
 * limit.
 * @picker may be NULL.
 */
void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t cycles,
		     struct sl_signal_tally *tally, struct sl_picker *picker,
		     struct sl_run_timeline *timeline);

#endif
