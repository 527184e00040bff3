/*
 * How each thread's trace ends: its last instructions, its stack, and the fault that stopped it.
 *
 * A crash often goes on after its fault, in a handler that reports it and then exits, returns or
 * raises a signal. So each thread's way to a handled fault is kept too, for as long as the stack
 * still holds the interrupted instruction. The first of those is what there is to show.
 *
 * Where the capture has checkpoints, it is read from shortly before its first incident or its end.
 * If that proves too late, it has to be read again from further back.
 */
#ifndef SL_ANALYSIS_QUERIES_ENDINGS_H
#define SL_ANALYSIS_QUERIES_ENDINGS_H

#include "analysis/analysis.h"
#include "analysis/stacks/observer.h"
#include "arch/witness.h"

#define SL_MAX_LAST_INSTRUCTIONS 1000000

/* A range of code that ran or, with no instructions, a gap or a pause. */
struct sl_last_step {
	struct sl_mapping code;
	uint32_t instructions;
	uint16_t mark, cause; /* Of a gap or pause: its sl_mark's kind and number. */
};

/* The way to a point in a thread's path. */
struct sl_thread_ending {
	struct sl_thread_on_cpu who;
	uint64_t time;
	/* Oldest first; they may hold more than was asked for. */
	SL_VEC(struct sl_last_step) steps;
	SL_VEC(struct sl_stack_entry) stack;
	struct sl_mark exception; /* If its kind is SL_MARK_EXCEPTION, it came after the steps. */
	bool handled;		  /* A handler ran next. */
	uint32_t signal;	  /* That handler's; 0 if the capture does not say. */
};

/* What became of a thread. */
struct sl_chosen_ending {
	const struct sl_thread_ending *ending; /* Its first fault, or else its very end. */
	const struct sl_incident *end;	       /* Of its process; NULL unless that was a bad one. */
};

struct sl_endings {
	struct sl_observer observer;
	struct sl_late_start late_start;
	const struct sl_analysis *analysis;
	size_t wanted; /* Instructions. */
	size_t back;   /* How many checkpoints earlier than seems enough it starts. */
	SL_VEC(struct sl_thread_history) threads;
	SL_VEC(struct sl_incident) incidents;
	struct sl_map handled, ends; /* Into those: the latest of a thread, and of a process. */
	SL_VEC(size_t) earlier;	     /* For each incident, the one that it took the place of. */
	size_t facts_read;
};

void sl_endings_init(struct sl_endings *endings, struct sl_analysis *analysis, size_t instructions,
		     size_t back);
/*
 * Picks the first thread to crash, or else the last to run, or the one that ended its process
 * badly. @analysis has kept its one capture. If nothing ran, *@shown has no ending.
 */
enum sl_status sl_endings_choose(struct sl_endings *endings, const struct sl_analysis *analysis,
				 struct sl_chosen_ending *shown, struct sl_error *err);
/* Whether reading from an earlier checkpoint could not have changed what was chosen. */
bool sl_endings_saw_enough(const struct sl_endings *endings, struct sl_chosen_ending shown);
/* What the thread ended in, such as "a data fault"; NULL unless an instruction caused that. */
const char *sl_ending_fault(const struct sl_thread_ending *ending);
void sl_endings_free(struct sl_endings *endings);

#endif
