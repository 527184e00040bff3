/*
 * A board with a fake clock, and with scripts in place of QEMU. A test writes what each thread does
 * and when. The clock moves only while the board sleeps, and each feed shows what is due by then.
 */
#ifndef SL_TESTS_BOARD_RIG_H
#define SL_TESTS_BOARD_RIG_H

#include "board/state.h"
#include "support/test.h"

/* The heads that a feed has from some time on. */
struct publication {
	uint64_t time, blocks, events;
};

struct script {
	struct sl_feed *feed;
	int id;
	uint64_t time; /* On the clock: when the thread does what is written next. */
	uint64_t blocks, events;
	SL_VEC(struct publication) publications;
	size_t published;
};

struct board_rig {
	struct sl_board *board;
	struct sl_board_clock clock;
	uint64_t now;
	struct script scripts[3]; /* The first is the main thread's. */
	size_t script_count;
	unsigned int pauses;
};

/* The clock starts at @epoch. Returns the main thread's script. */
struct script *board_rig_open(struct board_rig *rig, uint64_t epoch);
void board_rig_close(struct board_rig *rig);
/* Runs the board past its pauses. */
enum sl_status board_rig_run(struct board_rig *rig, uint64_t deadline, struct sl_board_stop *stop);
/* Runs the scripts to their ends, closes the rig, and returns how much board time they took. */
uint64_t board_rig_finish(struct board_rig *rig);

/* Instructions that take @nanoseconds of board time, a multiple of 50, and none on the clock. */
void script_work(struct script *script, uint64_t nanoseconds);
/* One more block, which one thread describes and any may run. It takes 50 ns. */
void script_translate(struct script *script);
void script_run_translation(struct script *script);
/* A system call that returns 0 after @nanoseconds on the clock. */
void script_call(struct script *script, uint16_t number, uint64_t nanoseconds);
/* A FUTEX_WAKE that wakes @count threads. Every scripted futex has the same address. */
void script_wake(struct script *script, int64_t count);
/* Returns the new thread's script. */
struct script *script_clone(struct board_rig *rig, struct script *parent);
struct script *script_fork(struct board_rig *rig, struct script *parent);
/* A wait4() for any child, which gives @child after @nanoseconds on the clock. */
void script_reap(struct script *script, const struct script *child, uint64_t nanoseconds);
void script_exit(struct script *script);

#endif
