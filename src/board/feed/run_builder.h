/*
 * Turns a feed into runs. The feed says only which blocks began, so what a block did shows in what
 * came after it: usually the next block, sometimes a system call, a signal or the thread's end.
 */
#ifndef SL_BOARD_FEED_RUN_BUILDER_H
#define SL_BOARD_FEED_RUN_BUILDER_H

#include "board/feed/block_table.h"

/* Where a thread is in its feed: at instruction @from of the reader's next block. */
struct sl_run_builder {
	struct sl_feed_reader *reader;
	struct sl_block_table *table;
	unsigned int from;
};

/* What comes next in a feed. */
struct sl_feed_item {
	enum {
		SL_FEED_ITEM_NOTHING, /* The feed does not say yet. */
		SL_FEED_ITEM_EVENT,
		SL_FEED_ITEM_RUN,
	} kind;
	struct sl_feed_event event;

	/* With a count of 0, nothing runs before the exception; run.next is still set. */
	struct sl_run run;
	/* Unless the run is cut short, the thread then leaves its block with an exception. */
	bool raises;
	enum sl_exception exception;
	bool loses_track; /* One more branch ran, but its target is not known. */

	uint32_t ids[SL_LONGEST_RUN + 1];
	sl_accesses accesses;
};

/* Whether the way into or out of a block must be checked, which makes it WATCHED. */
bool sl_run_builder_must_check(const struct sl_block *block);
/* Takes at most @limit blocks. A block whose tag is not PLAIN makes a run by itself. */
enum sl_status sl_run_builder_next(struct sl_run_builder *builder, size_t limit,
				   struct sl_feed_item *item, struct sl_error *err);
/* Ends an item's run early, as sl_run_cut() does. */
void sl_feed_item_cut(struct sl_feed_item *item, size_t count, unsigned int to);
/* Moves past the run. */
void sl_run_builder_advance(struct sl_run_builder *builder, const struct sl_feed_item *item);

#endif
