/*
 * Turns a feed into runs. The feed says only which blocks began, so what a block did shows in what
 * came after it: usually the next block, sometimes a system call, a signal or the thread's end.
 */
#ifndef SL_BOARD_TRAIL_H
#define SL_BOARD_TRAIL_H

#include "board/code.h"

#define SL_LONGEST_RUN 2048 /* In blocks. */

/* Where a thread is in its feed: at instruction @from of the tap's next block. */
struct sl_trail {
	struct sl_tap *tap;
	struct sl_code *code;
	unsigned int from;
	bool impatient; /* Do not wait for a handler to return, to learn what it interrupted. */
};

/* What comes next. */
struct sl_trail_stretch {
	enum {
		SL_STRETCH_NOTHING, /* The feed does not say yet. */
		SL_STRETCH_HELD,    /* That depends on a signal handler that is still running. */
		SL_STRETCH_EVENT,
		SL_STRETCH_RUN,
	} kind;
	struct sl_feed_event event;

	/* With a count of 0, nothing runs before the exception; run.next is still set. */
	struct sl_run run;
	/* Unless the run is cut short, the thread then leaves its block with an exception. */
	bool raises;
	enum sl_exception exception;
	bool loses_track; /* It did run one more branch, but who knows where to. */

	uint32_t ids[SL_LONGEST_RUN + 1];
	sl_accesses accesses;
};

/* A run may be longer than @cycles by less than a block. */
struct sl_allowance {
	size_t blocks;
	uint64_t cycles;
};

/* Whether the way into or out of a block must be checked, which makes it WATCHED. */
bool sl_trail_may_break_at(const struct sl_block *block);
/* Only the first block of a run can have a tag other than PLAIN, and is then the only one. */
enum sl_status sl_trail_next(struct sl_trail *trail, struct sl_allowance allowance,
			     struct sl_trail_stretch *stretch, struct sl_error *err);
/* Ends a stretch's run early, as sl_run_cut() does. */
void sl_stretch_cut(struct sl_trail_stretch *stretch, size_t count, unsigned int to);
/* Moves past the run. */
void sl_trail_advance(struct sl_trail *trail, const struct sl_trail_stretch *stretch);

#endif
