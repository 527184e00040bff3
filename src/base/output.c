#include "base/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define DESCRIPTORS "/proc/self/fd"

static int folder_length(const char *path)
{
	return (int)(sl_path_name(path) - path);
}

/* Names the open file @unnamed, or with -1 opens a new one, beside the output. Negative if not. */
static int make_draft(struct sl_output *out, int unnamed, mode_t mode)
{
	char draft[PATH_MAX + 32], source[32];
	unsigned int attempt = 0;
	int result;

	snprintf(source, sizeof(source), DESCRIPTORS "/%d", unnamed);
	do {
		snprintf(draft, sizeof(draft), "%.*s.sightline-%d-%u", folder_length(out->path),
			 out->path, gettid(), attempt++);
		result = unnamed < 0 ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
				     : linkat(AT_FDCWD, source, AT_FDCWD, draft, AT_SYMLINK_FOLLOW);
	} while (result < 0 && errno == EEXIST);
	if (result < 0)
		return -1;
	out->draft = strdup(draft);
	if (out->draft)
		return result;
	unlink(draft);
	if (unnamed < 0)
		close(result);
	errno = ENOMEM;
	return -1;
}

/* Not every file system has files with no name, and naming one takes /proc. */
static int open_draft(struct sl_output *out, mode_t mode)
{
	char folder[PATH_MAX + 1];
	int fd = -1;

	snprintf(folder, sizeof(folder), "%.*s.", folder_length(out->path), out->path);
	if (access(DESCRIPTORS, F_OK) == 0)
		fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	out->unnamed = fd >= 0;
	return out->unnamed ? fd : make_draft(out, -1, mode);
}

/* Such as /dev/stdout, which may lead to a file that the shell has open. */
static bool names_descriptor(const char *path)
{
	return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
	       strncmp(path, "/proc/", 6) == 0;
}

/* It is the file that gets replaced, and not the link to it. */
static bool follow_link(struct sl_output *out)
{
	char *target = realpath(out->path, NULL);

	if (target) {
		free(out->path);
		out->path = target;
	}
	return target;
}

static int open_target(struct sl_output *out, mode_t mode)
{
	struct stat info;
	bool is_link;

	if (strcmp(out->path, "-") == 0)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (lstat(out->path, &info) != 0)
		return errno == ENOENT ? open_draft(out, mode) : -1;
	is_link = S_ISLNK(info.st_mode);
	if (is_link && stat(out->path, &info) != 0 && errno != ENOENT)
		return -1;
	if (!S_ISREG(info.st_mode) || names_descriptor(out->path))
		return open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	return !is_link || follow_link(out) ? open_draft(out, mode) : -1;
}

enum sl_status sl_output_open(struct sl_output *out, const char *path, mode_t mode,
			      struct sl_error *err)
{
	int fd;

	*out = (struct sl_output){ .path = strdup(path) };
	if (!out->path)
		return sl_fail_memory(err);
	fd = open_target(out, mode);
	out->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (out->stream)
		return SL_OK;
	sl_error_set_errno(err, "cannot write %s", path);
	if (fd >= 0)
		close(fd);
	sl_output_discard(out);
	return SL_E_SYSTEM;
}

enum sl_status sl_output_commit(struct sl_output *out, struct sl_error *err)
{
	bool whole = fflush(out->stream) == 0 && !ferror(out->stream) &&
		     (!out->unnamed || make_draft(out, fileno(out->stream), 0) == 0);
	enum sl_status status = SL_OK;

	whole &= fclose(out->stream) == 0;
	out->stream = NULL;
	if (whole && (!out->draft || rename(out->draft, out->path) == 0)) {
		free(out->draft);
		out->draft = NULL;
	} else {
		status = sl_fail_errno(err, "cannot write %s", out->path);
	}
	sl_output_discard(out);
	return status;
}

void sl_output_discard(struct sl_output *out)
{
	if (out->stream)
		fclose(out->stream);
	if (out->draft)
		unlink(out->draft);
	free(out->draft);
	free(out->path);
	*out = (struct sl_output){ 0 };
}
