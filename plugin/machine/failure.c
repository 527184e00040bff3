#include "failure.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char *reason_path = "";

void fail_into(const char *path)
{
	reason_path = path;
}

void fail(const char *reason)
{
	int file = open(reason_path, O_WRONLY | O_CLOEXEC);

	dprintf(file < 0 ? STDERR_FILENO : file, "%s\n", reason);
	_exit(1);
}
