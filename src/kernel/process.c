#include "kernel/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"

#define EXIT_CANNOT_EXEC 127

static void watch(struct sl_host_process *process, pid_t pid)
{
	process->pid = pid;
	process->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
}

static void forget(struct sl_host_process *process)
{
	if (process->pidfd >= 0)
		close(process->pidfd);
	if (process->gate >= 0)
		close(process->gate);
	*process = SL_NO_PROCESS;
}

/* A byte lets the child go. The exec closes the gate; if it fails, errno comes back instead. */
static _Noreturn void be_the_child(int gate, const char *path, char *const *argv,
				   const sigset_t *mask)
{
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		sl_child_unblock(mask);
		execv(path, argv);
	}
	send(gate, &errno, sizeof(errno), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_EXEC);
}

enum sl_status sl_host_process_start(struct sl_host_process *process, char *const *argv,
				     const sigset_t *ignored, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	sigset_t mask;
	int gate[2];
	pid_t pid;

	SL_TRY(sl_find_program(NULL, argv[0], process->path, err));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
		return sl_fail_errno(err, "cannot start %s", argv[0]);
	process->gate = gate[0];
	pid = sl_child_fork(&mask);
	if (pid == 0) {
		close(gate[0]);
		sl_child_ignore(ignored);
		be_the_child(gate[1], process->path, argv, &mask);
	}
	if (pid < 0) {
		status = sl_fail_errno(err, "cannot start %s", argv[0]);
		forget(process);
	} else {
		process->is_child = true;
		watch(process, pid);
	}
	close(gate[1]);
	return status;
}

enum sl_status sl_host_process_release(struct sl_host_process *process, struct sl_error *err)
{
	ssize_t size;
	int errnum;

	if (process->gate < 0)
		return SL_OK;
	/* A child that has gone is found by the wait, or has said why. */
	if (send(process->gate, "", 1, MSG_NOSIGNAL) < 0 && errno != EPIPE)
		return sl_fail_errno(err, "cannot run %s", process->path);
	size = TEMP_FAILURE_RETRY(read(process->gate, &errnum, sizeof(errnum)));
	close(process->gate);
	process->gate = -1;
	if (size != sizeof(errnum))
		return SL_OK;
	if (errnum == ENOEXEC)
		return sl_refuse(
			err, errnum,
			"%s is not a program for this machine; if it is for AArch64, leave out --board host",
			process->path);
	errno = errnum;
	return sl_fail_errno(err, "cannot run %s", process->path);
}

static bool exists(pid_t pid)
{
	return kill(pid, 0) == 0 || errno != ESRCH;
}

enum sl_status sl_host_process_attach(struct sl_host_process *process, pid_t pid,
				      struct sl_error *err)
{
	if (pid <= 0 || !exists(pid))
		return sl_refuse(err, ESRCH, "there is no process %d; ps lists those that run",
				 pid);
	watch(process, pid);
	return SL_OK;
}

static bool has_ended(const struct sl_host_process *process, int *wait_status)
{
	struct pollfd end = { .fd = process->pidfd, .events = POLLIN };

	*wait_status = 0;
	if (process->is_child)
		return waitpid(process->pid, wait_status, WNOHANG) != 0;
	return process->pidfd >= 0 ? poll(&end, 1, 0) > 0 : !exists(process->pid);
}

bool sl_host_process_ended(struct sl_host_process *process, int *wait_status)
{
	if (!process->pid || !has_ended(process, wait_status))
		return false;
	forget(process);
	return true;
}

void sl_host_process_end(struct sl_host_process *process)
{
	if (process->is_child) {
		kill(process->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
	}
	forget(process);
}
