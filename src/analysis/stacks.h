/*
 * Call stacks from captures: exact ones from a trace, or else those of the samples. Several
 * captures add up in one tree.
 */
#ifndef SL_ANALYSIS_STACKS_H
#define SL_ANALYSIS_STACKS_H

#include "analysis/account.h"
#include "analysis/calltree.h"
#include "analysis/input.h"
#include "analysis/observer.h"

/* From most to least trustworthy. Between two timestamps, time is shared out by instructions. */
enum sl_clock {
	SL_CLOCK_MEASURED,
	SL_CLOCK_MODELLED,  /* On a virtual board. */
	SL_CLOCK_TICKS,	    /* Timestamps of an unknown rate, each tick taken for a nanosecond. */
	SL_CLOCK_ESTIMATED, /* No timestamps: each instruction is taken for a nanosecond. */
};

struct sl_stacks {
	/* These may be set between sl_stacks_init() and the first capture. */
	const char *wanted_event; /* Use this event's samples, even if there is a trace. */
	bool counts_suffice;	  /* Profiles are taken too, each function as a stack of its own. */
	bool keeps_captures;	  /* Runners, and what observers keep, point into them. */
	struct sl_observer *observers;

	struct sl_calltree tree;
	char *event; /* Whose samples the tree counts; NULL if it counts instructions. */
	struct sl_account account; /* Of the whole captures, whatever is selected. */
	enum sl_clock clock;
	uint64_t start, duration;
	SL_VEC(struct sl_runner) runners;
	SL_VEC(struct sl_capture *) captures;

	struct sl_map runner_index;
};

/* Free @stacks even if one of these fails, and before the input's images. */
enum sl_status sl_stacks_init(struct sl_stacks *stacks, struct sl_error *err);
void sl_stacks_watch(struct sl_stacks *stacks, struct sl_observer *observer);
/* Reads every capture of @input. Fails, with the reason, if nothing was counted. */
enum sl_status sl_stacks_read(struct sl_stacks *stacks, const struct sl_input *input,
			      struct sl_error *err);
/* Shows the observers a capture that is open already. The tree is left unfinished. */
enum sl_status sl_stacks_add(struct sl_stacks *stacks, struct sl_capture *capture,
			     const struct sl_input *input, struct sl_error *err);
void sl_stacks_free(struct sl_stacks *stacks);

/* "instructions" or "samples". */
const char *sl_stacks_unit(const struct sl_stacks *stacks);
/* Appends a few words on what was counted, and what is missing from it. */
void sl_stacks_summarise(const struct sl_stacks *stacks, struct sl_buffer *text);

const char *sl_clock_name(enum sl_clock clock);
const char *sl_mark_name(const struct sl_mark *mark);

struct sl_runner_text {
	char text[48];
};

/* Meant to be used in place: sl_runner_name(runner).text is like "sqlite3 (1234)". */
struct sl_runner_text sl_runner_name(const struct sl_runner *runner);

/* The two sources of stacks, and what they use. */

enum sl_status sl_stacks_add_trace(struct sl_stacks *stacks, struct sl_capture *capture,
				   const struct sl_input *input, struct sl_error *err);
enum sl_status sl_stacks_add_samples(struct sl_stacks *stacks, struct sl_capture *capture,
				     const struct sl_input *input, struct sl_error *err);
/* False when memory runs out. */
bool sl_stacks_runner(struct sl_stacks *stacks, const struct sl_thread *thread, int cpu,
		      struct sl_runner *runner);
void sl_stacks_add_time(struct sl_stacks *stacks, enum sl_clock clock, uint64_t start,
			uint64_t end);

#endif
