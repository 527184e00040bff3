/*
 * The one writer of perf.data. In a recording the events come first, and all else that a reader
 * needs is also among the records, so the file can be read wherever it stops. Finishing adds the
 * feature sections. An export is never seen unfinished, and has only the kernel's kinds of record.
 */
#ifndef SL_CAPTURE_PERF_WRITE_H
#define SL_CAPTURE_PERF_WRITE_H

#include "capture/writer.h"
#include "image/elf/build_id.h"

sl_writer_new sl_perf_writer_new;

/* For an export. The writer of a recording reads each build ID from the file that is mapped. */
enum sl_status sl_perf_writer_add_build_id(struct sl_writer *writer, const char *path,
					   const struct sl_build_id *id, uint16_t cpu_mode,
					   struct sl_error *err);

#endif
