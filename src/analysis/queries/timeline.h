/*
 * When each call ran, and who ran on each CPU, within a budget: the shortest are left out.
 *
 * Each file of this room answers one question. Most, like this one, are observers
 * (stacks/observer.h): they watch calls end while the stacks are built, and keep only what their
 * answer needs. diff.h works on two finished profiles, and footprint.h on the counts.
 */
#ifndef SL_ANALYSIS_QUERIES_TIMELINE_H
#define SL_ANALYSIS_QUERIES_TIMELINE_H

#include "analysis/stacks/observer.h"

#define SL_TIMELINE_MAX_ON_CPU 20000
#define SL_TIMELINE_MAX_MARKS  10000
#define SL_TIMELINE_MAX_DEPTH  1024

struct sl_timeline_slice {
	uint64_t start, length;
	uint64_t position, weight, self; /* Of a call. */
	uint32_t function, depth;	 /* Likewise. */
	uint32_t thread;		 /* Its number in the thread table. */
	int32_t cpu;
	bool whole;
};

typedef SL_VEC(struct sl_timeline_slice) sl_slice_list;

struct sl_slices {
	/* Once finished: by thread, in order, callers first. */
	sl_slice_list kept;
	size_t budget;
	uint64_t least; /* Any that is shorter is left out. */
	uint64_t left_out;
};

struct sl_timeline {
	struct sl_observer observer;
	struct sl_slices calls;
	struct sl_slices on_cpu;      /* A thread's time on a CPU, across short absences. */
	SL_VEC(struct sl_mark) marks; /* The first gaps and pauses. */
	uint64_t marks_left_out, too_deep;
	SL_VEC(bool) seen; /* By thread. */
	uint64_t start, end;

	sl_slice_list open_on_cpu; /* By sl_cpu_slot(). */
};

void sl_timeline_init(struct sl_timeline *timeline, size_t max_calls);
enum sl_status sl_timeline_finish(struct sl_timeline *timeline, struct sl_error *err);
bool sl_timeline_has(const struct sl_timeline *timeline, uint32_t thread);
/* Appends a sentence on what was left out; nothing if nothing was. */
void sl_timeline_omissions(const struct sl_timeline *timeline, struct sl_buffer *text);
void sl_timeline_free(struct sl_timeline *timeline);
/* By thread, in order, callers first. */
int sl_slices_in_order(const void *left, const void *right);

static inline struct sl_timeline_slice sl_slice_of(const struct sl_call *call)
{
	return (struct sl_timeline_slice){ call->start,	   call->end - call->start,
					   call->position, call->weight,
					   call->self,	   call->function,
					   call->depth,	   call->who.thread,
					   call->who.cpu,  call->whole };
}

#endif
