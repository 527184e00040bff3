#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"

enum sl_status sl_file_open(const char *path, int *fd, struct sl_error *err)
{
	struct stat info;

	/* Look first: merely opening a device can have an effect. */
	if (stat(path, &info) != 0)
		return sl_fail_errno(err, "cannot read %s", path);
	if (!S_ISREG(info.st_mode))
		return sl_fail(err, SL_E_FORMAT, "%s is not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return *fd < 0 ? sl_fail_errno(err, "cannot read %s", path) : SL_OK;
}

static bool map_whole(int fd, struct sl_file *file)
{
	struct stat info;
	void *data = NULL;

	if (fstat(fd, &info) != 0)
		return false;
	if (info.st_size)
		data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return false;
	*file = (struct sl_file){ .data = data, .size = (size_t)info.st_size };
	return true;
}

enum sl_status sl_file_map(const char *path, struct sl_file *file, struct sl_error *err)
{
	enum sl_status status;
	int fd;

	SL_TRY(sl_file_open(path, &fd, err));
	status = map_whole(fd, file) ? SL_OK : sl_fail_errno(err, "cannot map %s", path);
	close(fd);
	return status;
}

enum sl_status sl_file_follow(int fd, struct sl_file *mapping, size_t *size, struct sl_error *err)
{
	struct stat info;
	size_t room;
	void *data;

	if (fstat(fd, &info) != 0)
		return sl_fail_errno(err, "cannot follow a file that grows");
	*size = (size_t)info.st_size;
	if (*size <= mapping->size)
		return SL_OK;
	room = SL_MAX(*size, 2 * mapping->size);
	data = mmap(NULL, room, PROT_READ, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		return sl_fail_errno(err, "cannot map a file that grows");
	*mapping = (struct sl_file){ data, room };
	return SL_OK;
}

void sl_file_unmap(struct sl_file *file)
{
	if (file->data)
		munmap((void *)file->data, file->size);
	*file = (struct sl_file){ 0 };
}

enum sl_status sl_file_read(const char *path, struct sl_buffer *contents, struct sl_error *err)
{
	enum sl_status status;
	char chunk[16384];
	ssize_t size;
	int fd;

	SL_TRY(sl_file_open(path, &fd, err));
	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0 && !contents->failed)
		sl_buffer_add(contents, chunk, (size_t)size);
	status = size < 0 ? sl_fail_errno(err, "cannot read %s", path)
			  : sl_buffer_check(contents, err);
	close(fd);
	return status;
}

static bool can_run(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

static bool search_path(const char *root, const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH"), *end;

	for (folders = folders ? folders : "/usr/bin:/bin";; folders = end + 1) {
		end = strchrnul(folders, ':');
		snprintf(path, PATH_MAX, "%s%.*s%s/%s", *folders == '/' ? root : "",
			 (int)(end - folders), folders, end == folders ? "." : "", name);
		if (can_run(path))
			return true;
		if (!*end)
			return false;
	}
}

enum sl_status sl_find_program(const char *root, const char *name, char path[PATH_MAX],
			       struct sl_error *err)
{
	if (!strchr(name, '/')) {
		if ((root && search_path(root, name, path)) || search_path("", name, path))
			return SL_OK;
		if (can_run(name))
			return sl_fail(
				err, SL_E_NOT_FOUND,
				"no such program on the PATH: %s; for the one here, write ./%s",
				name, name);
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no such program on the PATH: %s; give its folder too", name);
	}
	if (root && *name == '/' && snprintf(path, PATH_MAX, "%s%s", root, name) < PATH_MAX &&
	    can_run(path))
		return SL_OK;
	if (access(name, F_OK) != 0)
		return sl_fail(err, SL_E_NOT_FOUND, "no such program: %s; check the path", name);
	if (!can_run(name))
		return sl_fail(err, SL_E_INVALID,
			       "%s is not an executable file; check the path, or use chmod +x",
			       name);
	snprintf(path, PATH_MAX, "%s", name);
	return SL_OK;
}

const char *sl_guest_sysroot(const char *given)
{
	const char *prefix = getenv("QEMU_LD_PREFIX");

	if (given)
		return given;
	return prefix && *prefix ? prefix : "/usr/aarch64-linux-gnu";
}

bool sl_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool sl_path_is_inside(const char *path, const char *folder)
{
	char real[PATH_MAX], top[PATH_MAX];
	size_t length;

	if (!folder || !realpath(path, real) || !realpath(folder, top))
		return false;
	length = strcmp(top, "/") == 0 ? 0 : strlen(top);
	return strncmp(real, top, length) == 0 && real[length] == '/';
}

const char *sl_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
