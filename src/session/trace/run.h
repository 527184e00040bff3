/* sl_trace() in steps, for a caller who has other things to do meanwhile. */
#ifndef SL_SESSION_TRACE_RUN_H
#define SL_SESSION_TRACE_RUN_H

#include "session/trace/plan.h"

/* It points into itself, so it must not move. */
struct sl_trace_run {
	struct sl_trace_plan plan;
	struct sl_recorder_options recording;
	struct sl_recorder *recorder;
	bool ended; /* The capture is finished, and .result is filled in. */
	struct sl_trace_result result;
};

/* Starts and releases @target. It and @options must outlive @run. Free @run even if this fails. */
enum sl_status sl_trace_start(struct sl_trace_run *run, struct sl_target *target,
			      const struct sl_trace_options *options, struct sl_error *err);
/* Records one round. A failure ends the run too. */
enum sl_status sl_trace_step(struct sl_trace_run *run, struct sl_error *err);
/* Accepts all zeroes. */
void sl_trace_run_free(struct sl_trace_run *run);

#endif
