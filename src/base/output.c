#include "base/output.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_target(struct sl_output *out, mode_t mode)
{
	struct stat info;
	char *draft;
	int fd;

	if (strcmp(out->path, "-") == 0)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	/* Renaming over a device or a link such as /dev/stdout would replace it. */
	if (lstat(out->path, &info) == 0 && !S_ISREG(info.st_mode))
		return open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	if (asprintf(&draft, "%s.%d.part", out->path, gettid()) < 0)
		return -1;
	fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd >= 0)
		out->draft = draft;
	else
		free(draft);
	return fd;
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
	bool whole = !ferror(out->stream);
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
