#include "base/child.h"

#include <unistd.h>

pid_t sl_child_fork(sigset_t *mask)
{
	sigset_t all;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, mask);
	pid = fork();
	if (pid != 0)
		pthread_sigmask(SIG_SETMASK, mask, NULL);
	return pid;
}

void sl_child_unblock(const sigset_t *mask)
{
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction action;

		if (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	}
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}
