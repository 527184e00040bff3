/*
 * A trace as perf shows it: its taken branches, or every so many of its instructions, one at a
 * time.
 *
 * The ranges of an item share its time out by their weight, so those of different streams overlap.
 * Entries therefore wait in a queue for each stream, until no later item can bring an earlier one.
 */
#ifndef SL_ANALYSIS_QUERIES_PATH_LOG_H
#define SL_ANALYSIS_QUERIES_PATH_LOG_H

#include "analysis/cursor/item.h"

enum sl_path_entry_kind {
	SL_PATH_NO_BRANCH, /* Only the start or the end of a stretch of trace. */
	SL_PATH_JUMP,
	SL_PATH_CONDITIONAL,
	SL_PATH_CALL,
	SL_PATH_RETURN,
	SL_PATH_SYSTEM_CALL,
	SL_PATH_INTERRUPT,
	SL_PATH_EXCEPTION_RETURN,
	SL_PATH_INSTRUCTION,
};

/* All zeroes where the trace does not show it. */
struct sl_path_place {
	uint64_t address;
	struct sl_image *image;
	uint64_t offset;
};

struct sl_path_entry {
	enum sl_path_entry_kind kind;
	bool starts, ends; /* Trace does so here. */
	uint64_t time;
	const struct sl_thread *thread;
	struct sl_thread_on_cpu who;
	struct sl_path_place from, to;
	uint32_t depth; /* How many calls, of those that were seen, are open around it. */
};

/* Set the first three fields, and leave the rest zero. */
struct sl_path_log {
	const struct sl_system *system;
	bool with_branches;
	uint64_t period; /* In instructions; 0 for none. */

	SL_VEC(struct sl_logged_stream) streams;
	SL_VEC(struct sl_open_calls) threads;
	uint64_t now; /* The time of the last entry that was given out. */
	bool saw_kernel;
};

/* Takes an item of SL_ITEMS_PATH. False when memory runs out. */
bool sl_path_log_add(struct sl_path_log *log, const struct sl_item *item);
/*
 * *@entry becomes the earliest that is not after @time, or NULL, until the next call. No item that
 * is due before @time may follow. At the end of a capture, @time is SL_END_OF_TIME.
 */
enum sl_status sl_path_log_next(struct sl_path_log *log, uint64_t time,
				const struct sl_path_entry **entry, struct sl_error *err);
void sl_path_log_free(struct sl_path_log *log);

#endif
