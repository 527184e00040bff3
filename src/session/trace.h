/* Tracing a target with CoreSight, into perf.data. docs/tracing.md explains each option. */
#ifndef SL_SESSION_TRACE_H
#define SL_SESSION_TRACE_H

#include "session/recorder.h"

typedef SL_VEC(const char *) sl_texts;

/* Text is as typed. All zeroes traces all user code. */
struct sl_trace_options {
	const char *output;
	sl_texts events;
	const char *sink, *drain;
	struct sl_ring_sizes sizes;
	sl_texts filters;
	sl_texts resume_on, pause_on, only;
	double duty; /* In percent. */
	bool snapshot;
	sl_texts snapshot_on;
};

struct sl_trace_result {
	struct sl_recorder_totals totals;
	bool paced;	       /* Counters opened and closed its windows. */
	uint64_t instructions; /* That ran, traced or not; 0 if that is not known. */
};

/* @target has been initialised, and is started here. */
enum sl_status sl_trace(struct sl_target *target, const struct sl_trace_options *options,
			struct sl_trace_result *result, struct sl_error *err);

#endif
