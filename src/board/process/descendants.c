#include "board/process/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"

/* 1 for a child, 2 for its child, and so on; 0 for any other process. */
static unsigned int generation_of(pid_t pid)
{
	const pid_t self = getpid();
	unsigned int generation = 0;

	for (; pid > 0 && pid != self; generation++)
		pid = sl_process_status(pid).parent;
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
