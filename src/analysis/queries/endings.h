/* How each thread's trace ends: its last instructions, its stack, and the fault that stopped it. */
#ifndef SL_ANALYSIS_QUERIES_ENDINGS_H
#define SL_ANALYSIS_QUERIES_ENDINGS_H

#include "analysis/stacks/observer.h"

#define SL_MAX_LAST_INSTRUCTIONS 1000000

/* A range of code that ran or, with no instructions, a gap or a pause. */
struct sl_last_step {
	struct sl_mapping code;
	uint32_t instructions;
	uint16_t mark, cause; /* Of a gap or pause: its sl_mark's kind and number. */
};

struct sl_thread_ending {
	struct sl_thread_on_cpu who;
	uint64_t time;
	/* Oldest first; they may hold more than was asked for. */
	SL_VEC(struct sl_last_step) steps;
	SL_VEC(struct sl_stack_entry) stack;
	struct sl_mark exception; /* If its kind is SL_MARK_EXCEPTION, nothing ran after it. */
};

struct sl_endings {
	struct sl_observer observer;
	size_t wanted; /* Instructions. */
	SL_VEC(struct sl_thread_ending) threads;
};

void sl_endings_init(struct sl_endings *endings, size_t instructions);
/* The first thread to end in a fault, or else the last to run. NULL if nothing ran. */
const struct sl_thread_ending *sl_endings_choose(const struct sl_endings *endings);
/* What the thread ended in, such as "a data fault"; NULL unless an instruction caused that. */
const char *sl_ending_fault(const struct sl_thread_ending *ending);
void sl_endings_free(struct sl_endings *endings);

#endif
