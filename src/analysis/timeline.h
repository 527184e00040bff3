/* When each call ran, and who ran on each CPU, within a budget: the shortest are left out. */
#ifndef SL_ANALYSIS_TIMELINE_H
#define SL_ANALYSIS_TIMELINE_H

#include "analysis/observer.h"

#define SL_TIMELINE_MAX_STINTS 20000
#define SL_TIMELINE_MAX_MARKS  10000
#define SL_TIMELINE_MAX_DEPTH  1024

struct sl_timeline_slice {
	uint64_t start, length;
	uint64_t position, instructions; /* Of a call. */
	uint32_t function, depth;	 /* Likewise. */
	uint32_t runner;
	int32_t cpu;
};

struct sl_slices {
	/* Once finished: by runner, in order, callers first. */
	SL_VEC(struct sl_timeline_slice) kept;
	size_t budget;
	uint64_t least; /* Any that is shorter is left out. */
	uint64_t left_out;
};

struct sl_timeline {
	struct sl_observer observer;
	struct sl_slices calls;
	struct sl_slices stints;      /* A thread's time on a CPU, across short absences. */
	SL_VEC(struct sl_mark) marks; /* The first gaps and pauses. */
	uint64_t marks_left_out, too_deep;
	SL_VEC(bool) seen; /* By runner. */
	uint64_t start, end;

	SL_VEC(struct sl_timeline_slice) open_stints; /* By CPU, from -1. */
};

void sl_timeline_init(struct sl_timeline *timeline, size_t max_calls);
enum sl_status sl_timeline_finish(struct sl_timeline *timeline, struct sl_error *err);
bool sl_timeline_has(const struct sl_timeline *timeline, const struct sl_runner *runner);
/* Appends a sentence on what was left out; nothing if nothing was. */
void sl_timeline_omissions(const struct sl_timeline *timeline, struct sl_buffer *text);
void sl_timeline_free(struct sl_timeline *timeline);

#endif
