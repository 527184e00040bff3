#include "board/process/subreaper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/child.h"
#include "board/feed/segment.h"
#include "board/process/descendants.h"
#include "board/process/namespace.h"

#define EXIT_CANNOT_EXEC 127

struct message {
	enum {
		/* From the subreaper. */
		STARTED,       /* The program's pid. */
		FAILED,	       /* An errno value. */
		PROGRAM_ENDED, /* Its wait status. */
		ALL_ENDED,
		/* From the board. */
		SIGNAL,
		QUIT,
	} kind;
	int value;
};

/* The other side may be waiting for it, so this retries until that side has gone. */
static void send_message(int fd, struct message message)
{
	while (send(fd, &message, sizeof(message), MSG_NOSIGNAL) < 0 &&
	       (errno == EINTR || errno == ENOBUFS || errno == ENOMEM))
		;
}

/* The subreaper's side. Its parent may have had threads, so it makes little but system calls. */

struct subreaper_state {
	pid_t board, program;
	bool program_ended;
	int socket, signals;
	int namespace; /* -1 if there is none. */
};

static void report_end(struct subreaper_state *state, pid_t pid, int wait_status)
{
	if (pid != state->program || state->program_ended)
		return;
	state->program_ended = true;
	if (state->namespace >= 0)
		close(state->namespace);
	send_message(state->socket, (struct message){ PROGRAM_ENDED, wait_status });
}

/* Returns whether any child is left. */
static bool reap(struct subreaper_state *state, bool wait)
{
	int status;
	pid_t pid;

	for (; (pid = waitpid(-1, &status, __WALL | (wait ? 0 : WNOHANG))) > 0; wait = false)
		report_end(state, pid, status);
	return pid == 0;
}

/* A process that is forked meanwhile becomes our child, and the next pass finds it. */
static void kill_all(struct subreaper_state *state)
{
	if (state->program > 0 && !state->program_ended && kill(state->program, SIGKILL) == 0)
		reap(state, true);
	while (reap(state, false) && sl_signal_descendants(SIGKILL))
		reap(state, true);
}

static void take_signal(struct subreaper_state *state)
{
	struct signalfd_siginfo info;

	if (read(state->signals, &info, sizeof(info)) != sizeof(info))
		return;
	/* A program that signals its parent means the board. Its children may ask for snapshots. */
	if (info.ssi_signo == SIGUSR2 ||
	    (info.ssi_signo != SIGCHLD && (pid_t)info.ssi_pid == state->program))
		kill(state->board, (int)info.ssi_signo);
	if (info.ssi_signo == SIGCHLD && !reap(state, false))
		send_message(state->socket, (struct message){ .kind = ALL_ENDED });
}

/* Returns false when the subreaper is to exit. */
static bool take_request(struct subreaper_state *state)
{
	struct message request;

	if (recv(state->socket, &request, sizeof(request), 0) != sizeof(request)) {
		kill_all(state);
		sl_segment_remove_stray(state->board, sizeof(struct sl_feed));
		return false;
	}
	if (request.kind == QUIT)
		return false;
	if (request.value == SIGKILL)
		kill_all(state);
	else if (state->program_ended)
		sl_signal_descendants(request.value);
	else
		kill(state->program, request.value);
	return true;
}

static void serve(struct subreaper_state *state)
{
	struct pollfd fds[] = { { state->signals, POLLIN, 0 }, { state->socket, POLLIN, 0 } };

	for (;;) {
		if (poll(fds, SL_COUNT(fds), -1) <= 0)
			continue;
		if (fds[0].revents)
			take_signal(state);
		else if (!take_request(state))
			return;
	}
}

/* The program gets the signal mask and dispositions that it would have had from the board. */
static pid_t fork_held(int start_socket, const struct sl_launch *launch, const sigset_t *mask)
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
	sl_child_ignore(launch->ignored);
	if ((!launch->has_own_pids || sl_namespace_mount_proc()) &&
	    TEMP_FAILURE_RETRY(read(start_socket, &go, 1)) == 1) {
		sl_child_unblock(mask);
		execve(launch->argv.items[0], launch->argv.items, launch->envp.items);
	}
	_exit(EXIT_CANNOT_EXEC);
}

/* So that killing the board by name or process group misses us, and we hold none of its pipes. */
static void detach_from_board(struct subreaper_state *state)
{
	prctl(PR_SET_NAME, "sl-subreaper");
	setsid();
	if (state->namespace >= 0)
		state->namespace = fcntl(state->namespace, F_DUPFD, 2);
	dup2(state->socket, 0);
	state->socket = 0;
	if (state->namespace >= 0)
		state->namespace = dup2(state->namespace, 1);
	closefrom(state->namespace >= 0 ? 2 : 1);
}

static _Noreturn void run_subreaper(struct subreaper_state state, int start_socket,
				    const struct sl_launch *launch, const sigset_t *mask)
{
	sigset_t all;

	sigfillset(&all);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	state.namespace = launch->has_own_pids ? sl_namespace_open() : -1;
	if (!launch->has_own_pids || state.namespace >= 0)
		state.program = fork_held(start_socket, launch, mask);
	if (state.program > 0) {
		detach_from_board(&state);
		state.signals = signalfd(-1, &all, 0);
	}
	if (state.signals < 0) {
		send_message(state.socket, (struct message){ FAILED, errno });
		kill_all(&state);
	} else {
		send_message(state.socket, (struct message){ STARTED, state.program });
		serve(&state);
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

static enum sl_status fork_subreaper(struct sl_subreaper *subreaper, const int sockets[2],
				     const int start_sockets[2], const struct sl_launch *launch,
				     struct sl_error *err)
{
	const struct subreaper_state state = { .board = getpid(),
					       .socket = sockets[1],
					       .signals = -1 };
	sigset_t mask;
	const pid_t pid = sl_child_fork(&mask);

	if (pid < 0)
		return cannot_start(err);
	if (pid == 0) {
		close(sockets[0]);
		close(start_sockets[0]);
		run_subreaper(state, start_sockets[1], launch, &mask);
	}
	close(sockets[1]);
	close(start_sockets[1]);
	*subreaper = (struct sl_subreaper){ .pid = pid,
					    .socket = sockets[0],
					    .start_socket = start_sockets[0] };
	return SL_OK;
}

static enum sl_status await_start(struct sl_subreaper *subreaper, const struct sl_launch *launch,
				  struct sl_error *err)
{
	struct message first = { FAILED, ESRCH };

	if (TEMP_FAILURE_RETRY(recv(subreaper->socket, &first, sizeof(first), 0)) < 0)
		return cannot_start(err);
	if (first.kind != STARTED) {
		errno = first.value;
		return cannot_start(err);
	}
	subreaper->program = first.value;
	subreaper->inner_program = launch->has_own_pids ? SL_NAMESPACE_PROGRAM : first.value;
	return SL_OK;
}

enum sl_status sl_subreaper_start(struct sl_subreaper *subreaper, const struct sl_launch *launch,
				  struct sl_error *err)
{
	int sockets[2] = { -1, -1 }, start_sockets[2] = { -1, -1 };
	enum sl_status status;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start_sockets) == 0)
		status = fork_subreaper(subreaper, sockets, start_sockets, launch, err);
	else
		status = cannot_start(err);
	if (status == SL_OK)
		return await_start(subreaper, launch, err);
	close_both(sockets);
	close_both(start_sockets);
	return status;
}

enum sl_status sl_subreaper_release(const struct sl_subreaper *subreaper, struct sl_error *err)
{
	if (send(subreaper->start_socket, "", 1, MSG_NOSIGNAL) != 1)
		return sl_fail_errno(err, "cannot release the program");
	return SL_OK;
}

void sl_subreaper_poll(struct sl_subreaper *subreaper, bool wait)
{
	while (subreaper->pid && !subreaper->all_ended) {
		/* If the subreaper is killed, so is the program. */
		struct message report = { PROGRAM_ENDED, SIGKILL };
		ssize_t size = TEMP_FAILURE_RETRY(
			recv(subreaper->socket, &report, sizeof(report),
			     wait && !subreaper->program_ended ? 0 : MSG_DONTWAIT));

		if ((size < 0 && errno != ECONNRESET) || (size <= 0 && subreaper->program_ended))
			return;
		if (report.kind == PROGRAM_ENDED)
			subreaper->wait_status = report.value;
		subreaper->program_ended = true;
		subreaper->all_ended = report.kind == ALL_ENDED;
	}
}

void sl_subreaper_signal(const struct sl_subreaper *subreaper, int signal)
{
	if (subreaper->pid)
		send_message(subreaper->socket, (struct message){ SIGNAL, signal });
}

void sl_subreaper_stop(struct sl_subreaper *subreaper, bool spare_descendants)
{
	if (!subreaper->pid)
		return;
	if (!spare_descendants)
		sl_subreaper_signal(subreaper, SIGKILL);
	send_message(subreaper->socket, (struct message){ .kind = QUIT });
	shutdown(subreaper->socket, SHUT_WR);
	TEMP_FAILURE_RETRY(waitpid(subreaper->pid, NULL, 0));
	close(subreaper->socket);
	close(subreaper->start_socket);
	*subreaper = (struct sl_subreaper){ 0 };
}
