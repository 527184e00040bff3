#include "vm/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"

pid_t sl_child_start(char *const *argv, const sl_descriptors *files)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	setsid(); /* Ctrl-C is for the guest's command, not for QEMU. */
	SL_VEC_EACH(file, files)
		fcntl(*file, F_SETFD, 0);
	sl_child_become(argv, STDERR_FILENO, SIGKILL);
}

void sl_child_end(pid_t pid)
{
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}
