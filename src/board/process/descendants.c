#include "board/process/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 if it has gone. Its stat file reads "PID (NAME) STATE PARENT ...". */
static pid_t parent_of(pid_t pid)
{
	char path[32], text[128] = "";
	const char *name_end;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	name_end = size > 0 ? strrchr(text, ')') : NULL;
	return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* 1 for a child, 2 for its child, and so on; 0 for any other process. */
static unsigned int generation_of(pid_t pid)
{
	const pid_t self = getpid();
	unsigned int generation = 0;

	for (; pid > 0 && pid != self; generation++)
		pid = parent_of(pid);
	return pid == self ? generation : 0;
}

static bool signal_entry(const struct dirent64 *entry, int signal)
{
	const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
	const unsigned int generation = generation_of(pid);

	return generation && kill(pid, signal) == 0 && generation == 1;
}

bool sl_signal_descendants(int signal)
{
	const int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char entries[4096];
	bool reached_child = false;
	ssize_t size;

	if (folder < 0)
		return false;
	while ((size = getdents64(folder, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (void *)(entries + at);

			reached_child |= signal_entry(entry, signal);
			at += entry->d_reclen;
		}
	}
	close(folder);
	return reached_child;
}
