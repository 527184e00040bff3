/*
 * A writer in front of the capture's own. A mapping's record follows the digest of its file, so
 * while the store's thread reads that file, all that leaves the rings waits here, in order. At
 * other times it passes straight through.
 */
#ifndef SL_SESSION_RECORDER_BACKLOG_H
#define SL_SESSION_RECORDER_BACKLOG_H

#include "capture/writer.h"
#include "session/recorder/store_thread.h"

/* The start of one allocation, which the backlog frees. */
struct sl_backlog_entry {
	/* Each may be NULL. The entry is written once its job is done, and its turn has come. */
	enum sl_status (*write)(const struct sl_backlog_entry *entry, struct sl_writer *writer,
				struct sl_error *err);
	struct sl_store_job *job;
	size_t size;

	struct sl_backlog_entry *next;
};

struct sl_backlog {
	struct sl_writer writer;
	struct sl_writer_ops ops;
	struct sl_writer *capture;
	struct sl_store_thread store_thread;
	struct sl_backlog_entry *first, *last;
	size_t size, size_at_last_round;
};

/* Takes over @capture. Free both through .writer. */
void sl_backlog_init(struct sl_backlog *backlog, struct sl_writer *capture, struct sl_store *store);
/* Takes over @entry, and gives its job to the store's thread. */
enum sl_status sl_backlog_add(struct sl_backlog *backlog, struct sl_backlog_entry *entry,
			      struct sl_error *err);

#endif
