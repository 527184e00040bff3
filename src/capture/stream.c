#include "capture/stream.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/kcore.h"

struct path {
	char text[PATH_MAX + 32];
};

static enum sl_status cannot_write(const struct sl_stream *stream, struct sl_error *err)
{
	return sl_fail_errno(err, "cannot write %s", stream->path);
}

/* Beside the capture, so that it can be renamed. mkostemp() makes it its owner's alone. */
static int create_draft(const struct sl_stream *stream, struct path *draft)
{
	snprintf(draft->text, sizeof(draft->text), "%.*s.sightline-XXXXXX",
		 (int)(sl_path_name(stream->path) - stream->path), stream->path);
	return mkostemp(draft->text, O_CLOEXEC);
}

static enum sl_status check_existing(struct sl_stream *stream, struct sl_error *err)
{
	struct stat info;
	char *target;

	if (stat(stream->path, &info) != 0)
		return errno == ENOENT && *stream->path ? SL_OK : cannot_write(stream, err);
	stream->is_device = S_ISCHR(info.st_mode);
	if (!S_ISREG(info.st_mode) && !stream->is_device && !sl_kcore_is_folder(stream->path))
		return sl_fail(err, SL_E_INVALID, "cannot write %s: it is %s; give -o a file",
			       stream->path, S_ISDIR(info.st_mode) ? "a folder" : "not a file");
	if (lstat(stream->path, &info) != 0 || !S_ISLNK(info.st_mode))
		return SL_OK;
	target = realpath(stream->path, NULL);
	if (!target)
		return cannot_write(stream, err);
	free(stream->path);
	stream->path = target;
	return SL_OK;
}

enum sl_status sl_stream_init(struct sl_stream *stream, const char *path, struct sl_error *err)
{
	struct path draft;
	int fd;

	*stream = (struct sl_stream){ .path = strdup(path), .fd = -1 };
	if (!stream->path)
		return sl_fail_memory(err);
	if (strcmp(path, "-") == 0)
		return sl_fail(err, SL_E_INVALID,
			       "standard output belongs to the program; give -o a file");
	SL_TRY(check_existing(stream, err));
	if (stream->is_device)
		return access(stream->path, W_OK) == 0 ? SL_OK : cannot_write(stream, err);
	fd = create_draft(stream, &draft);
	if (fd < 0)
		return cannot_write(stream, err);
	close(fd);
	unlink(draft.text);
	return SL_OK;
}

static enum sl_status take_name(const struct sl_stream *stream, const struct path *draft,
				struct sl_error *err)
{
	struct path old;
	bool moved;

	snprintf(old.text, sizeof(old.text), "%s.old", stream->path);
	/* Only a file can take the place of a file. */
	if (sl_kcore_is_folder(stream->path))
		unlink(old.text);
	if (access(stream->path, F_OK) == 0 && sl_kcore_is_folder(old.text))
		sl_kcore_remove_folder(old.text);
	moved = rename(stream->path, old.text) == 0;
	if (!moved && errno != ENOENT)
		return sl_fail_errno(err, "cannot keep the earlier capture as %s", old.text);
	if (rename(draft->text, stream->path) == 0)
		return SL_OK;
	cannot_write(stream, err);
	if (moved)
		rename(old.text, stream->path);
	return SL_E_SYSTEM;
}

enum sl_status sl_stream_commit(struct sl_stream *stream, struct sl_error *err)
{
	enum sl_status status;
	struct path draft;

	stream->fd = stream->is_device ? open(stream->path, O_WRONLY | O_CLOEXEC | O_NOCTTY)
				       : create_draft(stream, &draft);
	if (stream->fd < 0)
		return cannot_write(stream, err);
	status = sl_stream_write(stream, NULL, 0, err);
	if (stream->is_device)
		return status;
	if (status == SL_OK)
		status = take_name(stream, &draft, err);
	if (status != SL_OK)
		unlink(draft.text);
	return status;
}

/* Steps over @size bytes and any empty parts. */
static struct iovec *advance(struct iovec *part, const struct iovec *end, size_t size)
{
	for (; part < end && size >= part->iov_len; part++)
		size -= part->iov_len;
	if (part < end)
		*part = (struct iovec){ (char *)part->iov_base + size, part->iov_len - size };
	return part;
}

enum sl_status sl_stream_write(struct sl_stream *stream, const struct iovec *parts, size_t count,
			       struct sl_error *err)
{
	struct iovec all[1 + SL_STREAM_MAX_PARTS] = { { stream->pending.data,
							stream->pending.size } };
	struct iovec *next = all, *end = all + 1 + count;
	ssize_t size = 0;

	SL_TRY(sl_buffer_check(&stream->pending, err));
	for (size_t i = 0; i < count; i++)
		all[1 + i] = parts[i];
	while ((next = advance(next, end, (size_t)size)) < end) {
		size = TEMP_FAILURE_RETRY(writev(stream->fd, next, (int)(end - next)));
		if (size <= 0)
			return cannot_write(stream, err);
		stream->written += (size_t)size;
	}
	sl_buffer_clear(&stream->pending);
	return SL_OK;
}

enum sl_status sl_stream_patch(struct sl_stream *stream, uint64_t offset, const void *bytes,
			       size_t size, struct sl_error *err)
{
	if (pwrite(stream->fd, bytes, size, (off_t)offset) != (ssize_t)size)
		return cannot_write(stream, err);
	return SL_OK;
}

void sl_stream_cut(struct sl_stream *stream, uint64_t size)
{
	sl_buffer_clear(&stream->pending);
	if (ftruncate(stream->fd, (off_t)size) == 0)
		stream->written = size;
}

enum sl_status sl_stream_close(struct sl_stream *stream, struct sl_error *err)
{
	int fd = stream->fd;

	stream->fd = -1;
	return close(fd) == 0 ? SL_OK : cannot_write(stream, err);
}

void sl_stream_free(struct sl_stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	sl_buffer_free(&stream->pending);
	free(stream->path);
}
