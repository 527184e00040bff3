#include "image/jit/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_plain(int folder, const char *name)
{
	const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat info;

	if (fd < 0 || (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink == 1))
		return fd;
	close(fd);
	return -1;
}

int sl_jit_open_file(const char *path)
{
	return open_plain(AT_FDCWD, path);
}

int sl_jit_open_map(int tmp, pid_t pid)
{
	char name[32];

	snprintf(name, sizeof(name), "%sperf-%d.map", tmp < 0 ? "/tmp/" : "", pid);
	return open_plain(tmp < 0 ? AT_FDCWD : tmp, name);
}
