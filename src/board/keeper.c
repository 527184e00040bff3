#include "board/keeper.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/child.h"
#include "board/descendants.h"
#include "board/segment.h"

#define EXIT_CANNOT_EXEC 127

struct message {
	enum {
		/* From the keeper. */
		STARTED,       /* The program's pid. */
		FAILED,	       /* An errno value. */
		PROGRAM_ENDED, /* Its wait status. */
		ALL_ENDED,
		/* From the board. */
		SIGNAL,
		LEAVE,
	} kind;
	int value;
};

/* The other side may be waiting for it, so only that side's end makes us give up. */
static void tell(int line, struct message message)
{
	while (send(line, &message, sizeof(message), MSG_NOSIGNAL) < 0 &&
	       (errno == EINTR || errno == ENOBUFS || errno == ENOMEM))
		;
}

/* The keeper's side. Its parent may have had threads, so it makes little but system calls. */

struct watch {
	pid_t board, program;
	bool program_ended;
	int line, signals;
};

static void note_end(struct watch *watch, pid_t pid, int wait_status)
{
	if (pid != watch->program || watch->program_ended)
		return;
	watch->program_ended = true;
	tell(watch->line, (struct message){ PROGRAM_ENDED, wait_status });
}

/* Returns whether any child is left. */
static bool reap(struct watch *watch, bool wait)
{
	int status;
	pid_t pid;

	for (; (pid = waitpid(-1, &status, __WALL | (wait ? 0 : WNOHANG))) > 0; wait = false)
		note_end(watch, pid, status);
	return pid == 0;
}

/* What is forked meanwhile becomes our child, and is found in the next turn. */
static void kill_all(struct watch *watch)
{
	if (watch->program > 0 && !watch->program_ended && kill(watch->program, SIGKILL) == 0)
		reap(watch, true);
	while (reap(watch, false) && sl_signal_descendants(SIGKILL))
		reap(watch, true);
}

static void take_signal(struct watch *watch)
{
	struct signalfd_siginfo info;

	if (read(watch->signals, &info, sizeof(info)) != sizeof(info))
		return;
	/* A program that signals its parent means the board. Its children may ask for snapshots. */
	if (info.ssi_signo == SIGUSR2 ||
	    (info.ssi_signo != SIGCHLD && (pid_t)info.ssi_pid == watch->program))
		kill(watch->board, (int)info.ssi_signo);
	if (info.ssi_signo == SIGCHLD && !reap(watch, false))
		tell(watch->line, (struct message){ .kind = ALL_ENDED });
}

/* Returns false once there will be no more. */
static bool take_order(struct watch *watch)
{
	struct message order;

	if (recv(watch->line, &order, sizeof(order), 0) != sizeof(order)) {
		kill_all(watch);
		sl_segment_remove_stray(watch->board, sizeof(struct sl_feed));
		return false;
	}
	if (order.kind == LEAVE)
		return false;
	if (order.value == SIGKILL)
		kill_all(watch);
	else if (watch->program_ended)
		sl_signal_descendants(order.value);
	else
		kill(watch->program, order.value);
	return true;
}

static void keep_watch(struct watch *watch)
{
	struct pollfd news[] = { { watch->signals, POLLIN, 0 }, { watch->line, POLLIN, 0 } };

	for (;;) {
		if (poll(news, SL_COUNT(news), -1) <= 0)
			continue;
		if (news[0].revents)
			take_signal(watch);
		else if (!take_order(watch))
			return;
	}
}

/* The program gets the signal mask and dispositions that it would have had from the board. */
static pid_t fork_held(int gate, const struct sl_launch *launch, const sigset_t *mask)
{
	struct sigaction on_child;
	pid_t pid;
	char go;

	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	pid = _Fork(); /* Handlers of pthread_atfork() could wait for threads that we lack. */
	if (pid != 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigaction(SIGCHLD, &on_child, NULL);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		sl_child_unblock(mask);
		execve(launch->argv.items[0], launch->argv.items, launch->envp.items);
	}
	_exit(EXIT_CANNOT_EXEC);
}

/* What kills the board by name or with its process group must miss us, and we hold no pipe open. */
static void stand_apart(struct watch *watch)
{
	prctl(PR_SET_NAME, "sl-keeper");
	setsid();
	dup2(watch->line, 0);
	watch->line = 0;
	closefrom(1);
}

static _Noreturn void be_the_keeper(struct watch watch, int gate, const struct sl_launch *launch,
				    const sigset_t *mask)
{
	sigset_t all;

	sigfillset(&all);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	watch.program = fork_held(gate, launch, mask);
	if (watch.program > 0) {
		stand_apart(&watch);
		watch.signals = signalfd(-1, &all, 0);
	}
	if (watch.signals < 0) {
		tell(watch.line, (struct message){ FAILED, errno });
		kill_all(&watch);
	} else {
		tell(watch.line, (struct message){ STARTED, watch.program });
		keep_watch(&watch);
	}
	_exit(0);
}

/* The board's side. */

static enum sl_status cannot_start(struct sl_error *err)
{
	return sl_fail_errno(err, "cannot start the program");
}

static void close_both(const int ends[2])
{
	close(ends[0]);
	close(ends[1]);
}

static enum sl_status fork_keeper(struct sl_keeper *keeper, const int line[2], const int gate[2],
				  const struct sl_launch *launch, struct sl_error *err)
{
	const struct watch watch = { .board = getpid(), .line = line[1], .signals = -1 };
	sigset_t mask;
	const pid_t pid = sl_child_fork(&mask);

	if (pid < 0)
		return cannot_start(err);
	if (pid == 0) {
		close(line[0]);
		close(gate[0]);
		be_the_keeper(watch, gate[1], launch, &mask);
	}
	close(line[1]);
	close(gate[1]);
	*keeper = (struct sl_keeper){ .pid = pid, .line = line[0], .gate = gate[0] };
	return SL_OK;
}

static enum sl_status await_start(struct sl_keeper *keeper, struct sl_error *err)
{
	struct message first = { FAILED, ESRCH };

	if (TEMP_FAILURE_RETRY(recv(keeper->line, &first, sizeof(first), 0)) < 0)
		return cannot_start(err);
	if (first.kind != STARTED) {
		errno = first.value;
		return cannot_start(err);
	}
	keeper->program = first.value;
	return SL_OK;
}

enum sl_status sl_keeper_start(struct sl_keeper *keeper, const struct sl_launch *launch,
			       struct sl_error *err)
{
	int line[2] = { -1, -1 }, gate[2] = { -1, -1 };
	enum sl_status status;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0)
		status = fork_keeper(keeper, line, gate, launch, err);
	else
		status = cannot_start(err);
	if (status == SL_OK)
		return await_start(keeper, err);
	close_both(line);
	close_both(gate);
	return status;
}

enum sl_status sl_keeper_release(const struct sl_keeper *keeper, struct sl_error *err)
{
	if (send(keeper->gate, "", 1, MSG_NOSIGNAL) != 1)
		return sl_fail_errno(err, "cannot release the program");
	return SL_OK;
}

void sl_keeper_listen(struct sl_keeper *keeper, bool wait)
{
	while (keeper->pid && !keeper->all_ended) {
		/* If the keeper is killed, so is the program. */
		struct message report = { PROGRAM_ENDED, SIGKILL };
		ssize_t size =
			TEMP_FAILURE_RETRY(recv(keeper->line, &report, sizeof(report),
						wait && !keeper->program_ended ? 0 : MSG_DONTWAIT));

		if ((size < 0 && errno != ECONNRESET) || (size <= 0 && keeper->program_ended))
			return;
		if (report.kind == PROGRAM_ENDED)
			keeper->wait_status = report.value;
		keeper->program_ended = true;
		keeper->all_ended = report.kind == ALL_ENDED;
	}
}

void sl_keeper_signal(const struct sl_keeper *keeper, int signal)
{
	if (keeper->pid)
		tell(keeper->line, (struct message){ SIGNAL, signal });
}

void sl_keeper_stop(struct sl_keeper *keeper, bool spared)
{
	if (!keeper->pid)
		return;
	if (!spared)
		sl_keeper_signal(keeper, SIGKILL);
	tell(keeper->line, (struct message){ .kind = LEAVE });
	shutdown(keeper->line, SHUT_WR);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	close(keeper->line);
	close(keeper->gate);
	*keeper = (struct sl_keeper){ 0 };
}
