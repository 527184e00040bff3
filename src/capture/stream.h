/*
 * A capture on its way to disk. Unlike an export, it has its name while it is being written, so
 * that a recorder that is killed leaves what it had.
 */
#ifndef SL_CAPTURE_STREAM_H
#define SL_CAPTURE_STREAM_H

#include <sys/uio.h>

#include "base/buffer.h"

#define SL_STREAM_MAX_PARTS 3

struct sl_stream {
	char *path;
	int fd;			  /* -1 until it is committed. */
	bool is_device;		  /* Such as /dev/null, which is never renamed. */
	struct sl_buffer pending; /* Append here. */
	uint64_t written;
};

/* Checks that @path can be written, and touches nothing. Free @stream even if this fails. */
enum sl_status sl_stream_init(struct sl_stream *stream, const char *path, struct sl_error *err);
/* Creates the file, for its owner only, with what is pending. An earlier one becomes PATH.old. */
enum sl_status sl_stream_commit(struct sl_stream *stream, struct sl_error *err);
/* Writes what is pending and then @parts, straight from where they are. Needs a commit. */
enum sl_status sl_stream_write(struct sl_stream *stream, const struct iovec *parts, size_t count,
			       struct sl_error *err);
/* Replaces bytes that have been written. */
enum sl_status sl_stream_patch(struct sl_stream *stream, uint64_t offset, const void *bytes,
			       size_t size, struct sl_error *err);
/* Drops what is pending, and what was written from @size on. */
void sl_stream_cut(struct sl_stream *stream, uint64_t size);
/* Some file systems report a failed write only now. */
enum sl_status sl_stream_close(struct sl_stream *stream, struct sl_error *err);
void sl_stream_free(struct sl_stream *stream);

static inline uint64_t sl_stream_position(const struct sl_stream *stream)
{
	return stream->written + stream->pending.size;
}

#endif
