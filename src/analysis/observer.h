/*
 * What can be watched while stacks are rebuilt from a trace or from samples. Only what is selected
 * is shown. Times are the capture's, in nanoseconds, and never go back on a CPU or thread.
 */
#ifndef SL_ANALYSIS_OBSERVER_H
#define SL_ANALYSIS_OBSERVER_H

#include <sightline/decode.h>

#include "image/system.h"

/* Who ran, and where. */
struct sl_runner {
	const struct sl_thread *thread; /* NULL if the capture does not say. */
	uint32_t index;			/* Dense. Unknown threads have one for each CPU. */
	int cpu;			/* -1 if it is not known. */
};

/* An unbroken part of one thread's path, or the time that a sample stands for. */
struct sl_stretch {
	struct sl_runner runner;
	uint64_t start, end;
	const struct sl_range *ranges;
	size_t count;
	uint64_t instructions;
};

enum sl_mark_kind {
	SL_MARK_GAP,	   /* number: enum sl_gap_cause */
	SL_MARK_PAUSE,	   /* Tracing was off on purpose while the thread ran on. */
	SL_MARK_EXCEPTION, /* number: enum sl_exception. address: its return address, or 0. */
};

struct sl_mark {
	struct sl_runner runner;
	uint64_t time;
	enum sl_mark_kind kind;
	uint32_t number;
	uint64_t address;
	struct sl_mapping mapping; /* That holds the address; all zeroes if none does. */
};

/* A call, once it is over: so callees come before their callers. A tail call ends a call. */
struct sl_call {
	struct sl_runner runner;
	uint32_t function;
	uint32_t depth;	       /* How many calls are around it. */
	uint64_t start, end;   /* In time. */
	uint64_t position;     /* How many instructions its thread had run when it began. */
	uint64_t instructions; /* Its own and its callees'. */
	uint64_t self;
	bool whole; /* It was seen from its first instruction to its last. */
};

/* Where one of a stack's functions has got to. */
struct sl_stack_entry {
	uint32_t function;
	uint64_t offset; /* In the function's image. */
};

/* Any function may be NULL. They return false when memory runs out. */
struct sl_observer {
	bool (*stretch)(struct sl_observer *observer, const struct sl_stretch *stretch);
	bool (*mark)(struct sl_observer *observer, const struct sl_mark *mark);
	bool (*call)(struct sl_observer *observer, const struct sl_call *call);
	bool (*sample)(struct sl_observer *observer, struct sl_image *image, uint64_t offset);
	/* From a profile, which has neither order nor stacks. */
	bool (*counted)(struct sl_observer *observer, const struct sl_range_count *range);
	/* A thread's stack, outermost first, whenever its trace or its selected part ends. */
	bool (*stopped)(struct sl_observer *observer, const struct sl_runner *runner,
			const struct sl_stack_entry *stack, size_t depth);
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

#endif
