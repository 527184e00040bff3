/*
 * Where a trace stops and starts: its gaps, and the windows of the threads that have pauses. There
 * can be millions, so close ones are joined until they fit. None is left out.
 */
#ifndef SL_ANALYSIS_QUERIES_WINDOWS_H
#define SL_ANALYSIS_QUERIES_WINDOWS_H

#include "analysis/stacks/observer.h"

/* One or more windows of a thread, or gaps of one cause. */
struct sl_window_group {
	struct sl_mark mark; /* The first one's, but a window's time is its start. */
	uint64_t end, count;
	uint64_t traced; /* The time inside its windows. */
};

struct sl_thread_window {
	uint64_t start, end;
	bool is_open, has_paused;
	size_t latest[SL_GAP_CAUSES + 1]; /* Its latest group of each kind, plus one. */
};

struct sl_trace_windows {
	struct sl_observer observer;
	SL_VEC(struct sl_window_group) groups; /* Each thread's of one kind are in order. */
	uint64_t resolution;		       /* The longest that a group of several may be. */
	size_t most;
	SL_VEC(struct sl_thread_window) by_thread;
};

void sl_trace_windows_init(struct sl_trace_windows *windows, size_t most);
enum sl_status sl_trace_windows_finish(struct sl_trace_windows *windows, struct sl_error *err);
/* Accepts all zeroes. */
void sl_trace_windows_free(struct sl_trace_windows *windows);

#endif
