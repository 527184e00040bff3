#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void sl_child_ask(char *const *argv, char *const *environment, char *answer, size_t size)
{
	posix_spawn_file_actions_t actions;
	ssize_t length;
	int ends[2];
	pid_t pid = 0;

	answer[0] = '\0';
	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	if (posix_spawn_file_actions_init(&actions) == 0) {
		if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0 &&
		    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY,
						     0) == 0)
			posix_spawn(&pid, argv[0], &actions, NULL, argv, environment);
		posix_spawn_file_actions_destroy(&actions);
	}
	close(ends[1]);
	length = TEMP_FAILURE_RETRY(read(ends[0], answer, size - 1));
	answer[length > 0 ? length : 0] = '\0';
	close(ends[0]);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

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

void sl_child_ignore(const sigset_t *signals)
{
	for (int signal = 1; signals && signal < NSIG; signal++)
		if (sigismember(signals, signal) == 1)
			sigaction(signal, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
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

void sl_child_become(char *const *argv, int messages, int parting_signal)
{
	prctl(PR_SET_PDEATHSIG, parting_signal);
	dup2(messages, STDOUT_FILENO);
	dup2(messages, STDERR_FILENO);
	execv(argv[0], argv);
	_exit(127);
}

bool sl_child_succeeds(char *const *argv, bool quietly)
{
	sigset_t mask;
	pid_t pid = sl_child_fork(&mask);
	int status;

	if (pid == 0) {
		sl_child_unblock(&mask);
		/* Unlike SIGKILL, SIGTERM lets a script remove its temporary files. */
		sl_child_become(argv,
				quietly ? open("/dev/null", O_WRONLY | O_CLOEXEC) : STDERR_FILENO,
				SIGTERM);
	}
	return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

/* The file reads "PID (NAME) STATE PARENT ...", and the name may hold anything. */
struct sl_process_status sl_process_status(pid_t pid)
{
	char path[32], text[128] = "";
	const char *name_end;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return (struct sl_process_status){ 0 };
	name_end = read(fd, text, sizeof(text) - sizeof(") S")) > 0 ? strrchr(text, ')') : NULL;
	close(fd);
	if (!name_end)
		return (struct sl_process_status){ 0 };
	return (struct sl_process_status){ name_end[strlen(") ")],
					   (pid_t)strtol(name_end + strlen(") S"), NULL, 10) };
}
