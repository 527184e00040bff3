/* The parts of a board, which board.c makes and program.c uses. No other room looks inside. */
#ifndef SL_BOARD_STATE_H
#define SL_BOARD_STATE_H

#include "board/board.h"
#include "board/options.h"
#include "board/sched/scheduler.h"

struct sl_board {
	const struct sl_log *log;
	struct sl_board_options options;

	/* These last as long as the board. */
	struct sl_platform platform;
	struct sl_soc *soc;
	struct sl_perf *perf;
	struct sl_pmu_set *pmus;
	struct sl_aux_driver *aux;
	struct sl_scheduler sched;

	/* These are made anew for each program. */
	struct sl_launcher launcher;
	struct sl_feed_server feeds;
	struct sl_subreaper subreaper;
	struct sl_buffer outside;
	bool finished, signalled;
};

/* Kills whatever is left of the program, and forgets it. */
void sl_program_close(struct sl_board *board);

#endif
