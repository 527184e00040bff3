#include "base/output.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"

#define DESCRIPTORS "/proc/self/fd"
/* Each takes a descriptor. */
#define MAX_HELD_FILES 128

static bool is_program(const char *path)
{
	char start[SELFMAG] = { 0 };
	bool found;
	int fd;

	if (sl_file_open(path, &fd, NULL) != SL_OK)
		return false;
	found = read(fd, start, sizeof(start)) > 0 &&
		(memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", 2) == 0);
	close(fd);
	return found;
}

enum sl_status sl_output_spare_program(const char *path, const char *option, struct sl_error *err)
{
	if (!path || strcmp(path, "-") == 0 || !is_program(path))
		return SL_OK;
	return sl_fail(
		err, SL_E_INVALID,
		"%s is a program or a part of one, and %s would replace it; name another file",
		path, option);
}

static int folder_length(const char *path)
{
	return (int)(sl_path_name(path) - path);
}

/* Names the open file @unnamed, or with -1 opens a new one, @beside a path. Negative if not. */
static int make_draft(struct sl_output *out, const char *beside, int unnamed, mode_t mode)
{
	char draft[PATH_MAX + 32], source[32];
	unsigned int attempt = 0;
	int result;

	snprintf(source, sizeof(source), DESCRIPTORS "/%d", unnamed);
	do {
		snprintf(draft, sizeof(draft), "%.*s.sightline-%d-%u", folder_length(beside),
			 beside, gettid(), attempt++);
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
static int open_draft(struct sl_output *out, const char *beside, mode_t mode)
{
	char folder[PATH_MAX + 1];
	int fd = -1;

	snprintf(folder, sizeof(folder), "%.*s.", folder_length(beside), beside);
	if (access(DESCRIPTORS, F_OK) == 0)
		fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	out->unnamed = fd >= 0;
	return out->unnamed ? fd : make_draft(out, beside, -1, mode);
}

/* Such as /dev/stdout, which may lead to a file that the shell has open. */
static bool names_descriptor(const char *path)
{
	return strncmp(path, "/dev/std", 8) == 0 || fnmatch("/dev/fd/*", path, FNM_PATHNAME) == 0 ||
	       fnmatch("/proc/*/fd/*", path, FNM_PATHNAME) == 0;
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

/*
 * Nobody may get more from the new file than from the @old one. With another group, or without the
 * old access list, the same bits would be for other people, so then it is for its owner alone.
 */
static int open_replacement(struct sl_output *out, const struct stat *old, mode_t mode)
{
	const bool has_list = getxattr(out->path, "system.posix_acl_access", NULL, 0) > 0;
	const mode_t narrowed = mode & old->st_mode;
	const int fd = open_draft(out, out->path, has_list ? narrowed & S_IRWXU : narrowed);
	struct stat draft;

	if (fd < 0)
		return -1;
	/* A list that it has from its folder would let in those whom the old file kept out. */
	fremovexattr(fd, "system.posix_acl_access");
	if (fstat(fd, &draft) == 0 &&
	    (draft.st_gid == old->st_gid || fchown(fd, (uid_t)-1, old->st_gid) == 0 ||
	     fchmod(fd, draft.st_mode & S_IRWXU) == 0))
		return fd;
	close(fd);
	return -1;
}

static int open_target(struct sl_output *out, mode_t mode)
{
	struct stat info;
	bool is_link;

	if (strcmp(out->path, "-") == 0)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (lstat(out->path, &info) != 0)
		return errno == ENOENT ? open_draft(out, out->path, mode) : -1;
	is_link = S_ISLNK(info.st_mode);
	if (is_link && stat(out->path, &info) != 0 && errno != ENOENT)
		return -1;
	if (!S_ISREG(info.st_mode) || names_descriptor(out->path))
		return open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	return !is_link || follow_link(out) ? open_replacement(out, &info, mode) : -1;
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
		     (!out->unnamed || make_draft(out, out->path, fileno(out->stream), 0) == 0);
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

/* Folders. Linux has none without a name, so it is their files that wait unnamed. */

int sl_folder_name_length(const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return (int)length;
}

static enum sl_status make_draft_folder(struct sl_output_folder *folder, struct sl_error *err)
{
	char *draft;

	if (asprintf(&draft, "%.*s.XXXXXX", sl_folder_name_length(folder->path), folder->path) < 0)
		return sl_fail_memory(err);
	folder->draft = mkdtemp(draft);
	if (folder->draft)
		return SL_OK;
	sl_error_set_errno(err, "cannot write %s", folder->path);
	free(draft);
	return SL_E_SYSTEM;
}

static enum sl_status move_in_held_files(struct sl_output_folder *folder, struct sl_error *err)
{
	if (!folder->draft)
		SL_TRY(make_draft_folder(folder, err));
	SL_VEC_EACH(file, &folder->held) {
		char *path;

		if (asprintf(&path, "%s/%s", folder->draft, file->path) < 0)
			return sl_fail_memory(err);
		free(file->path);
		file->path = path;
		SL_TRY(sl_output_commit(file, err));
	}
	folder->held.count = 0;
	return SL_OK;
}

enum sl_status sl_output_folder_add(struct sl_output_folder *folder, const char *name,
				    FILE **stream, struct sl_error *err)
{
	struct sl_output *file;
	char beside[PATH_MAX];
	int fd;

	if (folder->held.count == MAX_HELD_FILES)
		SL_TRY(move_in_held_files(folder, err));
	if (!sl_vec_push(&folder->held, (struct sl_output){ 0 }))
		return sl_fail_memory(err);
	file = sl_vec_last(&folder->held);
	file->path = strdup(name);
	if (!file->path)
		return sl_fail_memory(err);
	snprintf(beside, sizeof(beside), "%.*s", sl_folder_name_length(folder->path), folder->path);
	fd = open_draft(file, beside, S_IRUSR | S_IWUSR);
	*stream = file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (*stream)
		return SL_OK;
	sl_error_set_errno(err, "cannot write %s", folder->path);
	if (fd >= 0)
		close(fd);
	return SL_E_SYSTEM;
}

enum sl_status sl_output_folder_commit(struct sl_output_folder *folder, struct sl_error *err)
{
	SL_TRY(move_in_held_files(folder, err));
	if (rename(folder->draft, folder->path) == 0) {
		free(folder->draft);
		folder->draft = NULL;
		return SL_OK;
	}
	if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR)
		return sl_fail(err, SL_E_SYSTEM, "%s is in the way; name a new or empty folder",
			       folder->path);
	return sl_fail_errno(err, "cannot write %s", folder->path);
}

static void remove_folder(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder)))
		unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
	rmdir(path);
}

void sl_output_folder_free(struct sl_output_folder *folder)
{
	SL_VEC_EACH(file, &folder->held)
		sl_output_discard(file);
	sl_vec_free(&folder->held);
	if (folder->draft)
		remove_folder(folder->draft);
	free(folder->draft);
	folder->draft = NULL;
}
