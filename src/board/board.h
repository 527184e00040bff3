/*
 * The virtual board runs AArch64 programs under QEMU, and observes them as Linux on an Arm board
 * would. QEMU's plugin writes what each thread ran to a feed (feed/). The scheduler (sched/)
 * replays the feeds onto virtual CPUs, which hand runs to the models of the SoC. Drivers and a perf
 * core turn what the models count and trace into perf's records. The board has no thread of its
 * own, so all of that happens inside sl_board_run(). docs/board-internals.md has more.
 */
#ifndef SL_BOARD_BOARD_H
#define SL_BOARD_BOARD_H

#include <signal.h>
#include <sys/types.h>

#include "arch/mapping.h"
#include "base/cpuset.h"
#include "board/feed/clock.h"
#include "board/sched/stop.h"
/* The board's perf core is part of what it offers: see sl_board_perf(). */
#include "perfcore/pmu.h"
#include "perfcore/user.h"
/* So is what it knows of each kind of device, which holds for real boards too. */
#include "soc/kinds.h"

struct sl_board;
struct sl_kept_image;
struct sl_platform;
struct sl_store;
struct sl_witness;

struct sl_board_choice {
	const char *name; /* A built-in board or a .dtb file. */
	const char *core; /* To replace its cores: a built-in one or a file. May be NULL. */
	bool untimed;
};

/* @clock and @log are borrowed. */
enum sl_status sl_board_new(const struct sl_board_choice *choice,
			    const struct sl_board_clock *clock, const struct sl_log *log,
			    struct sl_board **result, struct sl_error *err);
/* Kills a program that is still running. Accepts NULL. */
void sl_board_free(struct sl_board *board);

struct sl_perf *sl_board_perf(struct sl_board *board);
const struct sl_platform *sl_board_platform(const struct sl_board *board);
/* Such as "7.2". The text lasts as long as the board, and is empty until a program starts. */
const char *sl_board_qemu_version(const struct sl_board *board);

/*
 * Options, as typed on the command line, before the program starts:
 *	sysroot	DIR
 *	drain	auto | switch | TIME
 *	migrate	TIME
 *	start-cpu	CPU
 *	repeatable	SEED
 *	clear-env	NAME,... to keep
 *	bus-log	FILE
 *	fault	FAULT[:DEVICE],...
 *	hotplug	off:CPU@TIME,on:CPU@TIME,...
 */
enum sl_status sl_board_set_option(struct sl_board *board, const char *name, const char *value,
				   struct sl_error *err);

/*
 * Checks the program and starts it, held before its first instruction. Its task now exists in the
 * perf core, and execs on release. A board runs one program at a time.
 */
enum sl_status sl_board_start(struct sl_board *board, char *const *argv, const sigset_t *ignored,
			      pid_t *pid, struct sl_error *err);
enum sl_status sl_board_release(struct sl_board *board, struct sl_error *err);

/* @deadline is in board time, or UINT64_MAX. Afterwards, events may be read, changed and closed. */
enum sl_status sl_board_run(struct sl_board *board, uint64_t deadline, struct sl_board_stop *stop,
			    struct sl_error *err);
/* Signals the program or, once that has ended, what it left running. SIGKILL goes to all. */
void sl_board_signal(struct sl_board *board, int signal);
/* From now on, each file that a program maps is kept in @store, which may be NULL. */
void sl_board_keep_images(struct sl_board *board, struct sl_store *store);
/* What was kept of the file whose MMAP2 record has @generation; NULL if it has no file. */
const struct sl_kept_image *sl_board_kept_image(const struct sl_board *board, uint64_t generation);
/* Hands over a descriptor of that file of process @pid, if one was opened; or gives -1. */
int sl_board_take_jit_file(struct sl_board *board, pid_t pid, enum sl_jit_file_kind kind);
/* @witness is borrowed, and may be NULL. */
void sl_board_set_witness(struct sl_board *board, struct sl_witness *witness);
/* Once a repeatable run has finished: what else it depended on, in words; or NULL. */
const char *sl_board_outside(const struct sl_board *board);
/* In nanoseconds. */
uint64_t sl_board_time(const struct sl_board *board);
/* Exactly how many instructions the programs have run, by the plugin's feed. */
uint64_t sl_board_instructions(const struct sl_board *board);

#endif
