/* The process that the board starts: holding it, releasing it, and collecting what became of it. */
#include "board/machine.h"
#include "board/setup.h"

#define START_NAP_NS 1000000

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
	status = sl_keeper_start(&board->keeper, &launch, err);
	sl_launch_free(&launch);
	SL_TRY(status);
	sl_launch_announce(tap->feed, program, exec, board->keeper.program);
	return sl_thread_spawn(board, board->keeper.program, tap, err);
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
	*pid = board->keeper.program;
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
	SL_TRY(sl_reception_inspect(&board->reception, err));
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
	SL_TRY(sl_keeper_release(&board->keeper, err));
	return await_plugin(board, err);
}

void sl_board_signal(struct sl_board *board, int signal)
{
	board->program.signalled = true;
	sl_keeper_signal(&board->keeper, signal);
}

void sl_program_report(struct sl_board *board)
{
	struct sl_lobby *lobby = board->reception.lobby;
	uint32_t foreign = atomic_exchange(&lobby->foreign, 0),
		 unseen = atomic_exchange(&lobby->unseen, 0),
		 nameless = atomic_exchange(&lobby->nameless, 0);

	if (foreign)
		sl_warn(board->log,
			"%u of the programs that were started are not AArch64, and ran unobserved with all that they started; put AArch64 builds in the sysroot to see them",
			foreign);
	if (unseen)
		sl_warn(board->log,
			"%u threads or programs could not reach the board's shared memory, and ran unobserved; an exec after a change of user has that effect, as has a new IPC namespace",
			unseen);
	if (nameless)
		sl_warn(board->log,
			"some code has no names, because the program could not read /proc; leave it a descriptor free, and /proc in its root");
}

void sl_program_close(struct sl_board *board)
{
	/* A run that took its course leaves only unobserved programs, and they may go on. */
	sl_keeper_stop(&board->keeper, board->program.finished && !board->program.signalled);
	while (board->threads.count)
		sl_thread_abandon(board, *sl_vec_last(&board->threads));
	board->queue.count = 0;
	sl_reception_close(&board->reception);
	memset(&board->program, 0, sizeof(board->program));
}
