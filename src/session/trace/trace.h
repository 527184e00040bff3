/*
 * Tracing a target into perf.data. docs/tracing.md explains each option.
 *
 * plan.c turns the options into a list of events. The first is the AUX event, whose kind (see
 * session/aux_kinds.h) chooses its usual terms. filters.c resolves its address filters, and
 * triggers.c and duty.c add the events that pause it, resume it or ask for a snapshot; functions.c
 * finds the functions that those name. trace.c runs the recorder on the plan (run.h), and warns of
 * what the kernel could not do as asked. api_trace.c offers all this as the library's interface.
 */
#ifndef SL_SESSION_TRACE_TRACE_H
#define SL_SESSION_TRACE_TRACE_H

#include "session/recorder/recorder.h"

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
