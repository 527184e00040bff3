/*
 * perf's address filters, from what people type to what the kernel takes:
 *
 *	filter main, filter 0x400/0x80 @ /bin/ls, filter * @ libc, start begin, stop end
 */
#ifndef SL_SESSION_TRACE_FILTERS_H
#define SL_SESSION_TRACE_FILTERS_H

#include "session/trace/functions.h"

/* Appends the filters of one --filter to @out, as PERF_EVENT_IOC_SET_FILTER wants them. */
enum sl_status sl_filters_resolve(struct sl_program_files *files, const char *text,
				  struct sl_buffer *out, struct sl_error *err);

#endif
