/*
 * A writer for a recording that may never end. It holds only the newest records, in memory, and
 * again and again replaces the capture by a finished perf.data of those. What older records said
 * about threads and mappings is kept for as long as their process lives (survivors.h). So neither
 * the file nor the memory grows with the time that has passed.
 */
#ifndef SL_SESSION_RECORDER_RECENT_H
#define SL_SESSION_RECORDER_RECENT_H

#include "capture/writer.h"

/* Records beyond this are dropped sooner than .span says. */
#define SL_MAX_RECENT (16 * SL_MIB)

/* In nanoseconds on the host's clock, by which a viewer waits. */
struct sl_recent_options {
	uint64_t span;	   /* How long a record is kept; 0 for an ordinary capture. */
	uint64_t interval; /* How often the capture is replaced. */
};

/* As an sl_writer_new. It cannot hold trace. */
enum sl_status sl_recent_writer_new(const char *path, const struct sl_recording *recording,
				    struct sl_recent_options options, struct sl_writer **writer,
				    struct sl_error *err);

#endif
