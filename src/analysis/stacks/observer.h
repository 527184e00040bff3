/*
 * What can be watched while stacks are built from a trace or from samples. Only what is selected
 * is shown. Times are the capture's, in nanoseconds, and never go back on a CPU or thread.
 */
#ifndef SL_ANALYSIS_STACKS_OBSERVER_H
#define SL_ANALYSIS_STACKS_OBSERVER_H

#include "analysis/cursor/item.h"

enum sl_mark_kind {
	SL_MARK_GAP,	   /* number: enum sl_gap_cause */
	SL_MARK_PAUSE,	   /* Tracing was off on purpose while the thread ran on. */
	SL_MARK_EXCEPTION, /* number: enum sl_exception. address: its return address, or 0. */
};

/* Something that happened between two of a thread's ranges. */
struct sl_mark {
	struct sl_thread_on_cpu who;
	uint64_t time;
	enum sl_mark_kind kind;
	uint32_t number;
	uint64_t address;
	struct sl_mapping mapping; /* That holds the address; all zeroes if none does. */
};

/* A call, once it is over: so callees come before their callers. A tail call ends a call. */
struct sl_call {
	struct sl_thread_on_cpu who;
	uint32_t function;
	uint32_t depth;	       /* How many calls are around it. */
	uint64_t start, end;   /* In time. */
	uint64_t position;     /* Orders a thread's calls. In a trace, its instructions so far. */
	uint64_t weight, self; /* With its callees, and without. Samples give only the first. */
	uint32_t capture;      /* Its index in the input. */
	bool whole;	       /* It was seen from its first instruction to its last. */
};

/* Where one of a stack's functions has got to. */
struct sl_stack_entry {
	uint32_t function;
	uint64_t offset; /* In the function's image. */
};

/* Any function may be NULL. They return false when memory runs out. */
struct sl_observer {
	/* Ranges; or a sample, of which only .who and the time that it stands for are given. */
	bool (*ran)(struct sl_observer *observer, const struct sl_item *item);
	bool (*mark)(struct sl_observer *observer, const struct sl_mark *mark);
	/* It may come late, but before the next item is taken. */
	bool (*call)(struct sl_observer *observer, const struct sl_call *call);
	/*
	 * A thread's stack, outermost first, whenever its trace or its selected part ends,
	 * or a handler interrupts it.
	 */
	bool (*stopped)(struct sl_observer *observer, struct sl_thread_on_cpu who,
			const struct sl_stack_entry *stack, size_t depth);
	/* Before ranges that are not where their thread was to go on. .stopped has had its stack.
	 */
	bool (*diverted)(struct sl_observer *observer, const struct sl_capture *capture,
			 const struct sl_item *item);
	bool needs_ranges; /* .ran reads more than the first, so it cannot be given strides. */
	struct sl_observer *next;
};

/* Calls @hook, with the arguments that follow, in every observer of a list. */
#define SL_NOTIFY(failed, observers, hook, ...)                               \
	for (struct sl_observer *each = (observers); each; each = each->next) \
		if (each->hook && !each->hook(each, __VA_ARGS__))             \
	(failed) = true

static inline bool sl_observers_want_calls(const struct sl_observer *observers)
{
	return observers && (observers->call || sl_observers_want_calls(observers->next));
}

static inline bool sl_observers_need_ranges(const struct sl_observer *observers)
{
	return observers && (observers->needs_ranges || sl_observers_need_ranges(observers->next));
}

/* Of a gap or a pause. */
static inline const char *sl_mark_name(const struct sl_mark *mark)
{
	static const char *const gaps[SL_GAP_CAUSES] = {
		[SL_GAP_OVERFLOW] = "gap: overflow",
		[SL_GAP_LOST] = "gap: lost",
		[SL_GAP_NO_IMAGE] = "gap: no image",
		[SL_GAP_CORRUPT] = "gap: corrupt",
	};

	return mark->kind == SL_MARK_GAP ? gaps[mark->number] : "pause";
}

#endif
