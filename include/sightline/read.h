/*
 * Reading the executed path out of a capture file, with its code and symbols found for you.
 * sightline.h has the rules.
 */
#ifndef SIGHTLINE_READ_H
#define SIGHTLINE_READ_H

#include <sightline/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Use from one thread at a time. If one of its files is shortened, the walk fails. */
struct sl_reader;

struct sl_reader_options {
	size_t size;	     /* sizeof(struct sl_reader_options) */
	const char *sysroot; /* Where else to look for the traced programs. Copied. May be NULL. */
};

/* @path is what "sightline report" reads, but for a bare dump. @options may be NULL. */
SL_API enum sl_status sl_reader_open(const char *path, const struct sl_reader_options *options,
				     struct sl_reader **reader, struct sl_error *err);
/* The same for the bytes of a capture that is one file. They are copied, to a file in TMPDIR. */
SL_API enum sl_status sl_reader_open_memory(const void *bytes, size_t size,
					    const struct sl_reader_options *options,
					    struct sl_reader **reader, struct sl_error *err);
/* Accepts NULL. */
SL_API void sl_reader_close(struct sl_reader *reader);

/* The rest are as in struct sl_decoder_options. */
struct sl_reader_walk_options {
	size_t size; /* sizeof(struct sl_reader_walk_options) */
	uint32_t ignored_events;
	void *user;
	sl_range_visitor *on_ranges;
	sl_trace_event_visitor *on_event;
};

/*
 * Decodes the whole path, on the calling thread: each stream, which is one tracer's, in its own
 * order. With no callbacks, or no @options, it only fills in the account.
 */
SL_API enum sl_status sl_reader_walk(struct sl_reader *reader,
				     const struct sl_reader_walk_options *options,
				     struct sl_error *err);
/* What the latest walk decoded and what it could not; NULL before any. Valid until the next. */
SL_API const struct sl_trace_account *sl_reader_account(struct sl_reader *reader);

/* A walk's callbacks may call these three. Strings live as long as the reader. */

/* The CPU that a stream is from, or -1 if that is not known. */
SL_API int sl_reader_cpu(const struct sl_reader *reader, uint32_t stream);
/* The file that a range's code is from. */
SL_API const char *sl_reader_image(struct sl_reader *reader, const struct sl_range *range);
/* The function that a range starts in, as linked, or NULL if that is not known. */
SL_API const char *sl_reader_function(struct sl_reader *reader, const struct sl_range *range);

#ifdef __cplusplus
}
#endif

#endif
