/* The parts of a core that remember what ran before: caches, TLBs and the branch predictor. */
#ifndef SL_TIMING_PIPELINE_H
#define SL_TIMING_PIPELINE_H

#include "timing/cache.h"
#include "timing/predictor.h"
#include "timing/tally.h"

struct sl_pipeline {
	struct sl_cache l1i, l1d, itlb, dtlb;
	struct sl_cache *l2; /* The cluster's. */
	struct sl_predictor predictor;
	uint64_t fetched; /* The tag of the line that instructions last came from. */
};

/* Borrows @l2. */
enum sl_status sl_pipeline_init(struct sl_pipeline *pipeline,
				const struct sl_core_geometry *geometry, struct sl_cache *l2,
				struct sl_error *err);
void sl_pipeline_release(struct sl_pipeline *pipeline);

/*
 * Takes @run, in program order, through the parts whose signals @tally wants. Ends it on the first
 * instruction that takes one of them to its limit; no part sees anything after that one.
 */
void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t space,
		     struct sl_signal_tally *tally);

#endif
