#include "board/vm/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Standard output is the guest's alone. */
static _Noreturn void become(char *const *argv, int messages)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(messages, STDOUT_FILENO);
	dup2(messages, STDERR_FILENO);
	execv(argv[0], argv);
	_exit(127);
}

pid_t sl_child_start(char *const *argv, const sl_descriptors *files)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	setsid(); /* Ctrl-C is for the guest's command, not for QEMU. */
	SL_VEC_EACH(file, files)
		fcntl(*file, F_SETFD, 0);
	become(argv, STDERR_FILENO);
}

bool sl_child_succeeds(char *const *argv, bool quietly)
{
	pid_t pid = fork();
	int status;

	if (pid == 0)
		become(argv, quietly ? open("/dev/null", O_WRONLY | O_CLOEXEC) : STDERR_FILENO);
	return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

void sl_child_end(pid_t pid)
{
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}
