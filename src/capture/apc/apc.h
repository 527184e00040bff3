/*
 * Streamline's APC captures: a folder of XML files and one file of frames, which hold messages in
 * packed integers (format.h). docs/formats.md describes the protocols.
 *
 * write.c is a writer for the recorder. It gives each record to the protocol's dialect, which is
 * write_8.c for counters and backtraces and write_perf.c for the later ones, and puts each CPU's
 * messages into frames. write_xml.c describes the run.
 *
 * read.c splits the data into frames, and read_8.c or read_perf.c translates their messages into
 * the pipe form of perf.data. The perf.data reader then opens that, so both formats give the same
 * answers.
 */
#ifndef SL_CAPTURE_APC_APC_H
#define SL_CAPTURE_APC_APC_H

#include "capture/writer.h"

/* The protocols that are written. */
enum {
	SL_APC_BACKTRACES = 8,	   /* Counters and backtrace messages, in unsigned packing. */
	SL_APC_THREE_CLOCKS = 780, /* perf's records, in signed packing. */
	SL_APC_CURRENT = 950,	   /* The same, with a fourth clock in the summary. */
};

/* Whether it ends in ".apc", slashes aside. */
bool sl_is_apc_name(const char *path);
enum sl_status sl_apc_check_protocol(uint64_t protocol, struct sl_error *err);
/* The recording's format_version is a protocol. Its records are on CLOCK_MONOTONIC_RAW. */
sl_writer_new sl_apc_writer_new;

#endif
