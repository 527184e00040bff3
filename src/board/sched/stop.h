/* Why the scheduler has returned to its caller. */
#ifndef SL_BOARD_SCHED_STOP_H
#define SL_BOARD_SCHED_STOP_H

struct sl_board_stop {
	enum {
		SL_BOARD_WAKEUP,   /* The perf core has woken a reader. */
		SL_BOARD_DEADLINE, /* Board time has reached the deadline. */
		SL_BOARD_PAUSE,	   /* The caller should handle signals, and call again. */
		SL_BOARD_CPU_ONLINE,
		SL_BOARD_CPU_OFFLINE,
		SL_BOARD_FINISHED, /* The program, and all that it started, has ended. */
	} reason;
	int cpu;
	int wait_status; /* Once finished: the program's, as from waitpid(). */
};

#endif
