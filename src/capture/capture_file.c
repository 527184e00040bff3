#include "capture/capture_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/spool.h"
#include "capture/kcore.h"

struct path {
	char text[PATH_MAX + 32];
};

static enum sl_status cannot_write(const struct sl_capture_file *file, struct sl_error *err)
{
	if (file->is_export)
		return sl_fail_errno(err,
				     "cannot write a temporary file (TMPDIR says where it goes)");
	return sl_fail_errno(err, "cannot write %s", file->path);
}

/* Beside the capture, so that it can be renamed. mkostemp() makes it its owner's alone. */
static int create_draft(const struct sl_capture_file *file, struct path *draft)
{
	snprintf(draft->text, sizeof(draft->text), "%.*s.sightline-XXXXXX",
		 (int)(sl_path_name(file->path) - file->path), file->path);
	return mkostemp(draft->text, O_CLOEXEC);
}

static struct path old_name(const struct sl_capture_file *file)
{
	struct path old;

	snprintf(old.text, sizeof(old.text), "%s.old", file->path);
	return old;
}

/* Whether it may be lost: it is empty, begins as perf.data does, or is no regular file. */
static bool is_capture(const char *path)
{
	char start[8] = { 0 };
	struct stat info;
	int fd;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || !info.st_size)
		return true;
	if (sl_file_open(path, &fd, NULL) == SL_OK) {
		(void)!read(fd, start, sizeof(start));
		close(fd);
	}
	return memcmp(start, "PERFILE2", sizeof(start)) == 0;
}

/* A second run would remove it. Under a capture's name, it is one that has been damaged. */
static enum sl_status spare_other_file(const char *path, const char *given, const char *by,
				       struct sl_error *err)
{
	SL_TRY(sl_output_spare_program(path, by, err));
	if (fnmatch("*.data", given, 0) == 0 || is_capture(path))
		return SL_OK;
	return sl_fail(err, SL_E_INVALID,
		       "%s is not a perf.data capture, and %s would replace it; name another file",
		       path, by);
}

static enum sl_status check_existing(struct sl_capture_file *file, struct sl_error *err)
{
	struct stat info;
	char *target;

	if (stat(file->path, &info) != 0)
		return errno == ENOENT && *file->path ? SL_OK : cannot_write(file, err);
	file->is_device = S_ISCHR(info.st_mode);
	if (!S_ISREG(info.st_mode) && !file->is_device && !sl_kcore_is_folder(file->path))
		return sl_fail(err, SL_E_INVALID, "cannot write %s: it is %s; give -o a file",
			       file->path, S_ISDIR(info.st_mode) ? "a folder" : "not a file");
	SL_TRY(spare_other_file(file->path, file->path, "-o", err));
	if (lstat(file->path, &info) != 0 || !S_ISLNK(info.st_mode))
		return SL_OK;
	target = realpath(file->path, NULL);
	if (!target)
		return cannot_write(file, err);
	free(file->path);
	file->path = target;
	return spare_other_file(target, target, "-o", err);
}

enum sl_status sl_capture_file_init(struct sl_capture_file *file, const char *path,
				    struct sl_error *err)
{
	struct path draft;
	int fd;

	*file = (struct sl_capture_file){ .path = strdup(path), .fd = -1 };
	if (!file->path)
		return sl_fail_memory(err);
	if (strcmp(path, "-") == 0)
		return sl_fail(err, SL_E_INVALID,
			       "standard output belongs to the program; give -o a file");
	SL_TRY(check_existing(file, err));
	if (file->is_device)
		return access(file->path, W_OK) == 0 ? SL_OK : cannot_write(file, err);
	if (access(file->path, F_OK) == 0)
		SL_TRY(spare_other_file(old_name(file).text, path, "the earlier capture", err));
	fd = create_draft(file, &draft);
	if (fd < 0)
		return cannot_write(file, err);
	close(fd);
	unlink(draft.text);
	return SL_OK;
}

enum sl_status sl_capture_file_init_export(struct sl_capture_file *file, const char *path,
					   struct sl_error *err)
{
	*file = (struct sl_capture_file){ .path = strdup(path), .fd = -1, .is_export = true };
	if (!file->path)
		return sl_fail_memory(err);
	file->fd = sl_open_temporary();
	return file->fd < 0 ? cannot_write(file, err) : SL_OK;
}

static enum sl_status take_name(const struct sl_capture_file *file, const struct path *draft,
				struct sl_error *err)
{
	const struct path old = old_name(file);
	bool moved;

	/* Only a file can take the place of a file. */
	if (sl_kcore_is_folder(file->path))
		unlink(old.text);
	if (access(file->path, F_OK) == 0 && sl_kcore_is_folder(old.text))
		sl_kcore_remove_folder(old.text);
	moved = rename(file->path, old.text) == 0;
	if (!moved && errno != ENOENT)
		return sl_fail_errno(err, "cannot keep the earlier capture as %s", old.text);
	if (rename(draft->text, file->path) == 0)
		return SL_OK;
	cannot_write(file, err);
	if (moved)
		rename(old.text, file->path);
	return SL_E_SYSTEM;
}

enum sl_status sl_capture_file_commit(struct sl_capture_file *file, struct sl_error *err)
{
	enum sl_status status;
	struct path draft;

	file->fd = file->is_device ? open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY)
				   : create_draft(file, &draft);
	if (file->fd < 0)
		return cannot_write(file, err);
	status = sl_capture_file_write(file, NULL, 0, err);
	if (file->is_device)
		return status;
	if (status == SL_OK)
		status = take_name(file, &draft, err);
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

enum sl_status sl_capture_file_write(struct sl_capture_file *file, const struct iovec *parts,
				     size_t count, struct sl_error *err)
{
	struct iovec all[1 + SL_CAPTURE_FILE_MAX_PARTS] = { { file->pending.data,
							      file->pending.size } };
	struct iovec *next = all, *end = all + 1 + count;
	ssize_t size = 0;

	SL_TRY(sl_buffer_check(&file->pending, err));
	for (size_t i = 0; i < count; i++)
		all[1 + i] = parts[i];
	while ((next = advance(next, end, (size_t)size)) < end) {
		size = TEMP_FAILURE_RETRY(writev(file->fd, next, (int)(end - next)));
		if (size <= 0)
			return cannot_write(file, err);
		file->written += (size_t)size;
	}
	sl_buffer_clear(&file->pending);
	return SL_OK;
}

enum sl_status sl_capture_file_patch(struct sl_capture_file *file, uint64_t offset,
				     const void *bytes, size_t size, struct sl_error *err)
{
	if (pwrite(file->fd, bytes, size, (off_t)offset) != (ssize_t)size)
		return cannot_write(file, err);
	return SL_OK;
}

void sl_capture_file_cut(struct sl_capture_file *file, uint64_t size)
{
	sl_buffer_clear(&file->pending);
	if (ftruncate(file->fd, (off_t)size) == 0)
		file->written = size;
}

static enum sl_status copy_out(const struct sl_capture_file *file, struct sl_error *err)
{
	void *bytes = mmap(NULL, file->written, PROT_READ, MAP_PRIVATE, file->fd, 0);
	struct sl_output out;
	enum sl_status status;

	if (bytes == MAP_FAILED)
		return sl_fail_errno(err, "cannot map a temporary file");
	status = sl_output_open(&out, file->path, 0600, err);
	if (status == SL_OK) {
		fwrite(bytes, 1, file->written, out.stream);
		status = sl_output_commit(&out, err);
	}
	munmap(bytes, file->written);
	return status;
}

enum sl_status sl_capture_file_close(struct sl_capture_file *file, struct sl_error *err)
{
	int fd = file->fd;

	if (file->is_export)
		return copy_out(file, err);
	file->fd = -1;
	return close(fd) == 0 ? SL_OK : cannot_write(file, err);
}

void sl_capture_file_free(struct sl_capture_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	sl_buffer_free(&file->pending);
	free(file->path);
}
