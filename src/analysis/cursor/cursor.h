/*
 * The cursor: one walk, in order of time, over a capture's ranges, samples and side-band records.
 *
 *	sl_cursor_new(capture, &options, &cursor, err);
 *	while (sl_cursor_next(cursor, &item, err) == SL_OK && item)
 *		...
 *	sl_cursor_finish(cursor, &account, err);
 *
 * Three sources are each in order already, and the cursor gives whichever has the earliest item:
 * the capture's side-band records, its samples, and the merger (merger.h), which decodes a little
 * trace at a time. attribution.h tells the decoder whose trace it has, and where the code is.
 *
 * A user says which kinds of item it wants, and pays only for those. Above all, counts need no
 * order: unless the path is wanted too, or a stretch of time is selected, they come from the
 * decoder's counting mode, which is several times as fast and uses all threads. Otherwise they are
 * added up from the ranges as those go by, so the trace is decoded once either way.
 *
 * Each CPU's and each thread's trace is in exact order. Two CPUs that share a sink can be out of
 * step with each other by as long as their trace took to reach it.
 *
 * Trace whose timestamps cannot be converted has a clock of its own (see enum sl_clock). It is then
 * in order with itself, but not with samples and side-band records.
 */
#ifndef SL_ANALYSIS_CURSOR_CURSOR_H
#define SL_ANALYSIS_CURSOR_CURSOR_H

#include "analysis/cursor/item.h"
#include "analysis/input/account.h"
#include "analysis/input/functions.h"
#include "analysis/input/input.h"
#include "analysis/input/threads.h"
#include "arch/witness.h"

/* All that it points to must outlive the cursor. */
struct sl_cursor_options {
	unsigned int kinds;  /* SL_ITEMS_* */
	bool with_edges;     /* In the counts. */
	bool with_cycles;    /* Ranges weigh as many cycles as the trace counts for them. */
	bool any_order;	     /* Samples may come as they are stored, which is faster. */
	bool in_strides;     /* The path may come as strides, which is faster. */
	bool ignores_misses; /* An SPE record is one sample, whatever it missed. */
	/* Unless it is all zeroes, the path starts here, and is selected only after it. */
	struct sl_checkpoint checkpoint;
	const struct sl_input *input;
	struct sl_functions *functions;
	struct sl_threads *threads;
};

struct sl_cursor;

enum sl_status sl_cursor_new(struct sl_capture *capture, const struct sl_cursor_options *options,
			     struct sl_cursor **cursor, struct sl_error *err);
/* Accepts NULL. */
void sl_cursor_free(struct sl_cursor *cursor);

/* *@item is valid until the next call, or NULL if there is no more for now. */
enum sl_status sl_cursor_next(struct sl_cursor *cursor, const struct sl_item **item,
			      struct sl_error *err);
/*
 * Goes to @time, forwards or backwards: the next item is the first at or after it, and ranges that
 * span it are cut there. Only trace near @time is decoded, if the capture's clock is known. Counts
 * start again from nothing. Samples that may come in any order are not affected.
 */
enum sl_status sl_cursor_seek(struct sl_cursor *cursor, uint64_t time, struct sl_error *err);
/*
 * Takes in what sl_capture_update() has added to a growing capture. Trace that is still in a sink
 * comes late, so only each thread's and each CPU's items are sure to stay in order. Whenever the
 * cursor runs out of items, it gives the counts since the last time.
 */
enum sl_status sl_cursor_update(struct sl_cursor *cursor, struct sl_error *err);
/*
 * Adds the whole capture to @account, whatever was selected or skipped. Unless the capture states
 * its totals, that takes a count of all its trace. Call it once, last.
 */
enum sl_status sl_cursor_finish(struct sl_cursor *cursor, struct sl_account *account,
				struct sl_error *err);

#endif
