/*
 * The virtual board: runs AArch64 programs under QEMU, places their threads on virtual CPUs, and
 * feeds what they do to the models and the perf core. All of it happens inside sl_board_run().
 */
#ifndef SL_BOARD_BOARD_H
#define SL_BOARD_BOARD_H

#include <sys/types.h>

#include "base/cpuset.h"
/* The board's perf core is part of what it offers: see sl_board_perf(). */
#include "perfcore/pmu.h"
#include "perfcore/user.h"
/* So is what it knows of each kind of device, which holds for real boards too. */
#include "soc/kinds.h"

struct sl_board;
struct sl_platform;

/* @name is a built-in board or a .dtb file. @log is borrowed. */
enum sl_status sl_board_new(const char *name, const struct sl_log *log, struct sl_board **result,
			    struct sl_error *err);
/* Kills a program that is still running. Accepts NULL. */
void sl_board_free(struct sl_board *board);

struct sl_perf *sl_board_perf(struct sl_board *board);
const struct sl_platform *sl_board_platform(const struct sl_board *board);

/*
 * Options, as typed on the command line, before the program starts:
 *	sysroot	DIR
 *	drain	auto | switch | TIME
 *	migrate	TIME
 *	start-cpu	CPU
 *	bus-log	FILE
 *	hotplug	off:CPU@TIME,on:CPU@TIME,...
 */
enum sl_status sl_board_set_option(struct sl_board *board, const char *name, const char *value,
				   struct sl_error *err);

/*
 * Checks the program and starts it, held before its first instruction. Its task now exists in the
 * perf core, and execs on release. A board runs one program at a time.
 */
enum sl_status sl_board_start(struct sl_board *board, char *const *argv, pid_t *pid,
			      struct sl_error *err);
enum sl_status sl_board_release(struct sl_board *board, struct sl_error *err);

/* Why sl_board_run() returned. */
struct sl_board_news {
	enum {
		SL_BOARD_WAKEUP,   /* The perf core has woken a reader. */
		SL_BOARD_DEADLINE, /* Board time has reached the deadline. */
		SL_BOARD_PAUSE, /* Some host time has passed; look at signals, then call again. */
		SL_BOARD_CPU_ONLINE,
		SL_BOARD_CPU_OFFLINE,
		SL_BOARD_FINISHED, /* The program, and all that it started, has ended. */
	} kind;
	int cpu;
	int wait_status; /* Once finished: the program's, as from waitpid(). */
};

/* @deadline is in board time, or UINT64_MAX. Afterwards, events may be read, changed and closed. */
enum sl_status sl_board_run(struct sl_board *board, uint64_t deadline, struct sl_board_news *news,
			    struct sl_error *err);
/* Signals the program or, once that has ended, what it left running. SIGKILL goes to all. */
void sl_board_signal(struct sl_board *board, int signal);
/* In nanoseconds. */
uint64_t sl_board_time(const struct sl_board *board);
/* Exactly how many instructions the programs have run, by the plugin's feed. */
uint64_t sl_board_instructions(const struct sl_board *board);

#endif
