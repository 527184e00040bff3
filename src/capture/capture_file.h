/*
 * A capture on its way to disk. A recording has its name while it is being written, so that a
 * recorder that is killed leaves what it had. An export appears whole or not at all.
 */
#ifndef SL_CAPTURE_CAPTURE_FILE_H
#define SL_CAPTURE_CAPTURE_FILE_H

#include <sys/uio.h>

#include "base/buffer.h"

#define SL_CAPTURE_FILE_MAX_PARTS 3

struct sl_capture_file {
	char *path;
	int fd;			  /* -1 until it is committed. */
	bool is_export;		  /* It is built in a temporary file, and copied as it is closed. */
	bool is_device;		  /* Such as /dev/null, which is never renamed. */
	struct sl_buffer pending; /* Append here. */
	uint64_t written;
};

/* Checks that @path can be written, and touches nothing. Free @file even if this fails. */
enum sl_status sl_capture_file_init(struct sl_capture_file *file, const char *path,
				    struct sl_error *err);
/* The same for an export, whose @path may also be "-" or a pipe. It needs no commit. */
enum sl_status sl_capture_file_init_export(struct sl_capture_file *file, const char *path,
					   struct sl_error *err);
/* Creates the file, for its owner only, with what is pending. An earlier one becomes PATH.old. */
enum sl_status sl_capture_file_commit(struct sl_capture_file *file, struct sl_error *err);
/* Writes what is pending and then @parts, straight from where they are. Needs a commit. */
enum sl_status sl_capture_file_write(struct sl_capture_file *file, const struct iovec *parts,
				     size_t count, struct sl_error *err);
/* Replaces bytes that have been written. */
enum sl_status sl_capture_file_patch(struct sl_capture_file *file, uint64_t offset,
				     const void *bytes, size_t size, struct sl_error *err);
/* Drops what is pending, and what was written from @size on. */
void sl_capture_file_cut(struct sl_capture_file *file, uint64_t size);
/* Some file systems report a failed write only now. */
enum sl_status sl_capture_file_close(struct sl_capture_file *file, struct sl_error *err);
void sl_capture_file_free(struct sl_capture_file *file);

static inline uint64_t sl_capture_file_position(const struct sl_capture_file *file)
{
	return file->written + file->pending.size;
}

#endif
