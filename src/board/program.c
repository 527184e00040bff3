/* The process that the board starts: holding it, releasing it, and collecting what became of it. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "board/machine.h"
#include "board/setup.h"

#define START_NAP_NS 1000000

static _Noreturn void wait_then_exec(int gate, const struct sl_launch *launch)
{
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1)
		execve(launch->argv.items[0], launch->argv.items, launch->envp.items);
	_exit(127);
}

static enum sl_status fork_held(struct sl_board *board, const struct sl_launch *launch,
				struct sl_error *err)
{
	int gate[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
		return sl_fail_errno(err, "cannot start the program");
	pid = fork();
	if (pid == 0) {
		close(gate[1]);
		wait_then_exec(gate[0], launch);
	}
	if (pid < 0)
		sl_error_set_errno(err, "cannot start the program");
	close(gate[0]);
	board->program.gate = gate[1];
	board->program.pid = SL_MAX(pid, 0);
	return pid < 0 ? SL_E_SYSTEM : SL_OK;
}

/* The first program starts as any other does: as an exec, from a feed that is otherwise empty. */
static enum sl_status launch_program(struct sl_board *board, const struct sl_program *program,
				     const struct sl_exec *exec, struct sl_error *err)
{
	struct sl_launch launch;
	enum sl_status status;
	struct sl_tap *tap;

	SL_TRY(sl_reception_add(&board->reception, 0, &tap, err));
	tap->claimed = true;
	SL_TRY(sl_launch_prepare(&board->launcher, program, exec, tap->id, &launch, err));
	status = fork_held(board, &launch, err);
	sl_launch_free(&launch);
	SL_TRY(status);
	sl_launch_announce(tap->feed, program, exec, board->program.pid);
	return sl_thread_spawn(board, board->program.pid, tap, err);
}

enum sl_status sl_board_start(struct sl_board *board, char *const *argv, pid_t *pid,
			      struct sl_error *err)
{
	struct sl_program program;
	char path[PATH_MAX];

	sl_program_close(board);
	SL_TRY(sl_setup_program(&board->launcher, board->options.sysroot, argv[0], path, &program,
				err));
	SL_TRY(sl_setup_tools(&board->launcher, err));
	SL_TRY(sl_reception_open(&board->reception, err));
	board->launcher.lobby = board->reception.id;
	board->reception.lobby->launcher = board->launcher;
	SL_TRY(launch_program(board, &program, &(struct sl_exec){ path, argv, environ }, err));
	*pid = board->program.pid;
	return SL_OK;
}

/* A run that QEMU cannot start must fail before its caller replaces an earlier capture. */
static enum sl_status await_plugin(struct sl_board *board, struct sl_error *err)
{
	struct sl_tap *tap = board->threads.items[0]->trail.tap;

	for (sl_tap_refresh(tap); !tap->event_head && !tap->sealed; sl_tap_refresh(tap)) {
		SL_TRY(sl_reception_answer(&board->reception, err));
		if (sl_reception_nap(&board->reception, START_NAP_NS))
			sl_tap_check_writer(tap);
	}
	if (tap->event_head)
		return SL_OK;
	return sl_fail(
		err, SL_E_SYSTEM,
		"%s ended before it had loaded our plugin; it must be QEMU 7.2 or later, built with plugins",
		board->launcher.qemu);
}

enum sl_status sl_board_release(struct sl_board *board, struct sl_error *err)
{
	if (!board->threads.count)
		return sl_fail(err, SL_E_INVALID, "no program has been started");
	board->reception.lobby->wants_accesses = sl_soc_wants_accesses(board->soc);
	board->program.start_time = board->migrated_at = board->drained_at = board->now;
	board->stamp = board->paused_at = sl_feed_stamp();
	if (send(board->program.gate, "", 1, MSG_NOSIGNAL) != 1)
		return sl_fail_errno(err, "cannot release the program");
	return await_plugin(board, err);
}

void sl_program_reap(struct sl_board *board, bool wait)
{
	if (board->program.pid && !board->program.reaped)
		board->program.reaped =
			TEMP_FAILURE_RETRY(waitpid(board->program.pid, &board->program.wait_status,
						   wait ? 0 : WNOHANG)) != 0;
}

/* The board lags behind the host, so a pid may no longer be ours: only an attached feed says so. */
static void signal_survivors(struct sl_board *board, int signal)
{
	sl_reception_sweep(&board->reception);
	SL_VEC_EACH(tap, &board->reception.taps) {
		pid_t pid = (*tap)->sealed ? 0 : atomic_load(&(*tap)->feed->pid);

		if (pid > 0 && pid != board->program.pid)
			kill(pid, signal);
	}
}

void sl_board_signal(struct sl_board *board, int signal)
{
	sl_program_reap(board, false);
	if (board->program.pid && !board->program.reaped)
		kill(board->program.pid, signal);
	else
		signal_survivors(board, signal);
}

void sl_program_report(struct sl_board *board)
{
	struct sl_lobby *lobby = board->reception.lobby;
	uint32_t foreign = atomic_exchange(&lobby->foreign, 0),
		 unseen = atomic_exchange(&lobby->unseen, 0);

	if (foreign)
		sl_warn(board->log,
			"%u of the programs that were started are not AArch64, and ran unobserved with all that they started; put AArch64 builds in the sysroot to see them",
			foreign);
	if (unseen)
		sl_warn(board->log,
			"%u threads or programs could not reach the board's shared memory, and ran unobserved; an exec after a change of user has that effect, as has a new IPC namespace",
			unseen);
}

void sl_program_close(struct sl_board *board)
{
	signal_survivors(board, SIGKILL);
	if (board->program.pid && !board->program.reaped)
		kill(board->program.pid, SIGKILL);
	sl_program_reap(board, true);
	while (board->threads.count)
		sl_thread_abandon(board, *sl_vec_last(&board->threads));
	board->queue.count = 0;
	sl_reception_close(&board->reception);
	if (board->program.gate > 0)
		close(board->program.gate);
	memset(&board->program, 0, sizeof(board->program));
}
