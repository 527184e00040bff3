#include "image/store/process.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

/* With O_PATH, which has no effect on a device or a FIFO. */
static int find_in_root(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int place = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (place < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC | O_NOFOLLOW);
	return place;
}

int sl_process_open_file(pid_t pid, const char *path)
{
	int root, place, fd = -1;
	char link[32];

	snprintf(link, sizeof(link), "/proc/%d/root", pid);
	root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	place = find_in_root(root, path);
	close(root);
	if (place < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", place);
	sl_file_open(link, &fd, NULL);
	close(place);
	return fd;
}

/* The line has one number for each namespace, and the innermost is last. */
pid_t sl_process_inner_pid(pid_t pid)
{
	struct sl_buffer status = { 0 };
	char path[32], *at;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	sl_file_read(path, &status, NULL);
	at = status.size ? strstr(status.data, "\nNStgid:") : NULL;
	for (at = at ? strchr(at, '\t') : NULL; at && *at == '\t';)
		pid = (pid_t)strtol(at, &at, 10);
	sl_buffer_free(&status);
	return pid;
}

static bool has_same(pid_t a, pid_t b, const char *link)
{
	char first[40], second[40];

	snprintf(first, sizeof(first), "/proc/%d/%s", a, link);
	snprintf(second, sizeof(second), "/proc/%d/%s", b, link);
	return sl_same_file(first, second);
}

bool sl_process_shares_root(pid_t a, pid_t b)
{
	return has_same(a, b, "root") && has_same(a, b, "ns/mnt");
}

bool sl_process_has_own_root(pid_t pid)
{
	char root[32], mounts[32];

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	snprintf(mounts, sizeof(mounts), "/proc/%d/ns/mnt", pid);
	return access(root, F_OK) == 0 &&
	       !(sl_same_file(root, "/") && sl_same_file(mounts, "/proc/self/ns/mnt"));
}
