/*
 * The subreaper is a small process between the board and the program. With PR_SET_CHILD_SUBREAPER
 * it adopts the program's orphans, so all that a run has started descends from it. It kills them
 * all if the board dies.
 */
#ifndef SL_BOARD_PROCESS_SUBREAPER_H
#define SL_BOARD_PROCESS_SUBREAPER_H

#include "board/process/launch.h"

/* All zeroes is none. */
struct sl_subreaper {
	pid_t pid, program;
	pid_t inner_program; /* The ID that the program knows itself by. */
	int socket;	     /* To the subreaper. */
	int start_socket;    /* Writing to it lets the program start. */

	/* What it has reported so far. */
	bool program_ended, all_ended;
	int wait_status;
};

/* Starts it and the program, which is held before its exec. Stop it even if this fails. */
enum sl_status sl_subreaper_start(struct sl_subreaper *subreaper, const struct sl_launch *launch,
				  struct sl_error *err);
enum sl_status sl_subreaper_release(const struct sl_subreaper *subreaper, struct sl_error *err);
/* Reads its reports; with @wait, until the program has ended. */
void sl_subreaper_poll(struct sl_subreaper *subreaper, bool wait);
/* Signals the program or, once that has ended, what it left running. SIGKILL goes to all. */
void sl_subreaper_signal(const struct sl_subreaper *subreaper, int signal);
/* Returns once the subreaper has gone and, unless @spare_descendants, all its descendants. */
void sl_subreaper_stop(struct sl_subreaper *subreaper, bool spare_descendants);

#endif
