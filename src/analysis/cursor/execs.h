/*
 * Places execs in trace that has no timestamps.
 *
 * Such trace is taken to have run at its fragment's end. That fails where the fragment spans an
 * exec and the programs share addresses. Those fragments are read once beforehand, without code, to
 * see where each thread was interrupted and where it went on. Until it goes on somewhere else, it
 * is in one program: that is a leg. Each leg is then given to the program that fits it best. The
 * decoder numbers the stretches of a stream alike in both passes, so the answer is found by that
 * number.
 */
#ifndef SL_ANALYSIS_CURSOR_EXECS_H
#define SL_ANALYSIS_CURSOR_EXECS_H

#include "capture/capture.h"

/* Set the first two fields and leave the rest zero. */
struct sl_execs {
	struct sl_capture *capture;
	/* Who is running, or NULL. */
	const struct sl_thread *(*thread_at)(struct sl_capture *capture,
					     const struct sl_trace_context *context);

	struct sl_map tracks; /* By fragment, stream and thread. If empty, nothing was in doubt. */
	size_t pieces_seen;
};

/* Looks at the fragments that are new since the last call. */
enum sl_status sl_execs_place(struct sl_execs *execs, const struct sl_trace_source *sources,
			      struct sl_error *err);
/* A time at which @thread had the program that it runs at @context; else @otherwise. */
uint64_t sl_execs_time(const struct sl_execs *execs, const struct sl_trace_context *context,
		       const struct sl_thread *thread, uint64_t otherwise);
void sl_execs_free(struct sl_execs *execs);

#endif
