/* Reading the executed path out of a capture file, with its code and symbols found for you. */
#ifndef SIGHTLINE_READ_H
#define SIGHTLINE_READ_H

#include <sightline/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sl_reader; /* Use from one thread at a time. */

struct sl_reader_options {
	size_t size;	     /* sizeof(struct sl_reader_options); fields beyond it read as 0. */
	const char *sysroot; /* Where else to look for the traced programs. Copied. May be NULL. */
};

/* @path is anything that "sightline report" reads. @options may be NULL. */
SL_API enum sl_status sl_reader_open(const char *path, const struct sl_reader_options *options,
				     struct sl_reader **reader, struct sl_error *err);
/* Accepts NULL. */
SL_API void sl_reader_close(struct sl_reader *reader);

/* To stop the walk, return anything but SL_OK. @ranges is valid during the call only. */
typedef enum sl_status sl_range_visitor(void *user, uint32_t stream, const struct sl_range *ranges,
					size_t count);

/* Visits the whole path: each stream, which is one tracer's, in its own order. */
SL_API enum sl_status sl_reader_walk(struct sl_reader *reader, sl_range_visitor *visit, void *user,
				     struct sl_error *err);
/* What the latest walk decoded and what it could not; NULL before any. Valid until the next. */
SL_API const struct sl_trace_account *sl_reader_account(struct sl_reader *reader);

/* The CPU that a stream is from, or -1 if that is not known. */
SL_API int sl_reader_cpu(const struct sl_reader *reader, uint32_t stream);
/* The file that a range's code is from. These strings live as long as the reader. */
SL_API const char *sl_reader_image(struct sl_reader *reader, const struct sl_range *range);
/* The function that a range starts in, as linked, or NULL if that is not known. */
SL_API const char *sl_reader_function(struct sl_reader *reader, const struct sl_range *range);

#ifdef __cplusplus
}
#endif

#endif
