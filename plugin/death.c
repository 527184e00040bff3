/*
 * Notes which thread a signal kills the guest through. QEMU has no callback for that, but it ends
 * by calling kill() on itself from that thread, while a guest's own calls bypass the C library.
 */
#include <signal.h>

#include "repeatable/repeatable.h"

static int on_kill(pid_t pid, int signal)
{
	if (pid == getpid() && self.feed != &no_feed) {
		self.feed->writer.fatal_signal = (uint64_t)signal;
		if (turns)
			seat_end(false);
	}
	return kill(pid, signal);
}

void death_watch(void)
{
	imports_redirect("kill", (any_function *)on_kill);
}
