/*
 * The keeper: a small process between the board and the program. It adopts whatever the program
 * orphans, so all that a run has started descends from it, and it kills them all if the board dies.
 */
#ifndef SL_BOARD_KEEPER_H
#define SL_BOARD_KEEPER_H

#include "board/launch.h"

/* All zeroes is none. */
struct sl_keeper {
	pid_t pid, program;
	int line; /* To the keeper. */
	int gate; /* Writing to it lets the program start. */

	/* What it has reported so far. */
	bool program_ended, all_ended;
	int wait_status;
};

/* Starts the keeper, and the program, held before its exec. Stop @keeper even if this fails. */
enum sl_status sl_keeper_start(struct sl_keeper *keeper, const struct sl_launch *launch,
			       struct sl_error *err);
enum sl_status sl_keeper_release(const struct sl_keeper *keeper, struct sl_error *err);
/* Takes in its reports; with @wait, until the program has ended. */
void sl_keeper_listen(struct sl_keeper *keeper, bool wait);
/* Signals the program or, once that has ended, what it left running. SIGKILL goes to all. */
void sl_keeper_signal(const struct sl_keeper *keeper, int signal);
/* Returns once the keeper has gone and, unless they are to be @spared, all that descend from it. */
void sl_keeper_stop(struct sl_keeper *keeper, bool spared);

#endif
