/* Reports threads' new names, which come by prctl() or by a write to a "comm" file of /proc. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "arch/linux.h"
#include "plugin.h"

#define COMM "comm"

/* It costs a system call to see where a write went, so that is done only after such an open. */
static FAST_TLS enum {
	UNRELATED,
	OPENED,
	WRITTEN
} comm_file;

static void send_own_name(void)
{
	struct sl_feed_event event = { .kind = SL_FEED_NAME, .tid = gettid() };

	prctl(PR_GET_NAME, event.name);
	feed_send(event);
}

static bool ends_in_comm(const char *path)
{
	const char *slash = strrchr(path, '/');

	return strcmp(slash ? slash + 1 : path, COMM) == 0;
}

static void note_open(uint64_t path_address, uint64_t flags)
{
	struct sl_buffer path = { 0 };

	if ((flags & O_ACCMODE) != O_RDONLY && tasks_read_string(path_address, &path) &&
	    ends_in_comm(sl_buffer_text(&path)))
		comm_file = OPENED;
	sl_buffer_free(&path);
}

/* The thread that /proc/PID/comm or /proc/PID/task/TID/comm names; or 0. Cuts @path short. */
static pid_t thread_of(char *path)
{
	if (strncmp(path, "/proc/", strlen("/proc/")) != 0 || !ends_in_comm(path))
		return 0;
	*strrchr(path, '/') = '\0';
	return (pid_t)strtol(strrchr(path, '/') + 1, NULL, 10);
}

/* The name is taken from what was written, since its thread may be gone by now. */
static void note_write(int fd, uint64_t text, uint64_t size)
{
	struct sl_feed_event event = { .kind = SL_FEED_NAME };
	char link[40], path[64] = { 0 };

	snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 || (event.tid = thread_of(path)) <= 0 ||
	    !memory_read(text, event.name, SL_MIN(size, sizeof(event.name) - 1)))
		return;
	comm_file = WRITTEN;
	feed_send(event);
}

void names_after_call(int64_t number, const uint64_t *arguments, int64_t result)
{
	if (result < 0)
		return;
	if (number == SL_LINUX_PRCTL && arguments[0] == PR_SET_NAME)
		send_own_name();
	else if (number == SL_LINUX_OPENAT)
		note_open(arguments[1], arguments[2]);
	else if (number == SL_LINUX_WRITE && comm_file != UNRELATED)
		note_write((int)arguments[0], arguments[1], (uint64_t)result);
	else if (number == SL_LINUX_CLOSE && comm_file == WRITTEN)
		comm_file = UNRELATED;
}
