/*
 * Repeatable runs. Of all the threads of all the run's processes, only the one that has the turn
 * runs (arch/turns.h). A turn ends after a number of instructions that the seed decides, or when
 * the thread would wait.
 *
 * No thread waits in the host's kernel, which would wake it at a time of its own. The plugin keeps
 * futexes, sleeps and timers itself, by the run's clock. That counts instructions and calls, and
 * jumps to the next deadline when all threads wait. For any other wait it asks the host whether the
 * call would block, and asks again after each turn in which a call could have changed that.
 *
 * A call that blocks all the same must not hang the run. So threads that wait for the turn watch
 * its holder, and take the turn away if that has died, been stopped or gone to sleep.
 *
 * Nothing here reads the timing model. A seed therefore gives one order, on any core and under any
 * command.
 */
#ifndef SL_PLUGIN_REPEATABLE_REPEATABLE_H
#define SL_PLUGIN_REPEATABLE_REPEATABLE_H

#include <signal.h>

#include "../plugin.h"
#include "arch/linux.h"

#define NEVER		   UINT64_MAX
#define WORK_IN_NANOSECOND 2 /* Work is counted in instructions. */

/* calls.c: what is done about each system call. */

/* NULL unless the run is repeatable. Nothing else here may be used then. */
extern struct sl_turns *turns;

void repeatable_init(void);
/* May change @call, or give the function that answers it. It never waits. */
call_answer *repeatable_examine(struct call *call);
void repeatable_before_call(const struct call *call);
void repeatable_after_call(const struct call *call, int64_t result);

/* log.c: the turn log. Only the holder writes to it. */

void log_add(struct sl_turn_entry entry);
void log_own_feed(void);
/* Does that if enough events, code or notes have been written that the board must hear of them. */
void log_if_filling(void);
void log_start_thread(void);

/* seats.c: threads come and go. */

enum seat_state {
	SEAT_FREE,
	SEAT_RUNNING,
	SEAT_PARKED,	/* It waits for the turn. */
	SEAT_GRANTED,	/* It has been given the turn, and has yet to wake. */
	SEAT_LENT,	/* It is to run to the end of its block, within another's turn. */
	SEAT_CALLED,	/* It is to say whether a signal has reached it. */
	SEAT_IN_KERNEL, /* It has the turn, in a call that may block. */
	SEAT_INSPECTED, /* A watcher is finding out whether it has. */
	SEAT_AWAY,	/* It had, or was stopped, and has lost the turn. */
};

extern FAST_TLS struct sl_seat *own_seat; /* NULL in QEMU's own threads. */

#define SEAT_EACH(seat) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                     \
	for (struct sl_seat *seat = turns->seats; (seat) < turns->seats + turns->seat_count; \
	     (seat)++)                                                                       \
		if ((seat)->state != SEAT_FREE)

static inline bool seat_move(struct sl_seat *seat, uint32_t from, enum seat_state to)
{
	return atomic_compare_exchange_strong(&seat->state, &from, to);
}

void seat_start_program(int feed);
void seat_before_clone(const uint64_t *arguments, int feed);
void seat_take_childs(void);
void seat_after_clone(int64_t result);
void seat_before_exec(bool is_followed);
void seat_after_failed_exec(void);
/* The thread is about to end, @alone or with its process. Another will pass the turn on. */
void seat_end(bool alone);
/* Neither opens a descriptor, which would change the numbers that the holder's calls give. */
bool seat_has_ended(const struct sl_seat *seat);
bool seat_has_left(const struct sl_seat *seat);
/* Frees a seat of which one of those is true, with all that went with it. */
void seat_clear(struct sl_seat *seat);
uint32_t seat_cpu(const struct sl_cpuset *allowed);

/* handover.c: who has the turn. */

enum seat_polling {
	POLLS_NEVER,
	POLLS_WHEN_IDLE, /* Only something outside could end its wait unannounced. */
	POLLS_AFTER_CHANGES,
};

/* Gives the turn to whoever is next, and returns once it has come back. */
void handover_pass(void);
/* Waits for the turn, or for the loan of it. */
void handover_await(void);
/* Has @seat run until it parks, while the caller keeps the turn. */
void handover_escort(struct sl_seat *seat);
/* After a signal may have been sent: to @tid, or with 0 to any thread. Waits until it has come. */
void handover_deliver_signals(pid_t tid);
/* Around a call that may block. For @patience nanoseconds of the host's, it keeps the turn anyway.
 */
void handover_enter_kernel(uint64_t patience);
void handover_leave_kernel(void);

/* turn.c: the calling thread's turns. */

extern FAST_TLS unsigned int turn_steps_left; /* Blocks and accesses, once the turn is ending. */
extern FAST_TLS bool turn_is_borrowed;
extern FAST_TLS bool call_has_waited;

void turn_init(void);
void turn_learn_block(uint32_t id, const uint32_t *code, size_t length);
void turn_start_thread(void);
void turn_await_first(void);
void turn_before_block(uint32_t id);
void turn_before_access(void);
/* Brings the run's clock up to date. */
void turn_count_work(void);
/* For each call, and each return. */
void turn_charge_call(void);
/* What the calling thread, or its process, has done so far. */
uint64_t turn_cpu_time(bool of_process);
/* Ends a loan of the turn, outside translated code. */
void turn_give_back(void);
call_answer turn_yield;

enum wait_end {
	WAIT_READY,
	WAIT_TIMED_OUT,
	WAIT_INTERRUPTED
};

typedef bool wait_test(const uint64_t *arguments);

/* Lets others run until @is_ready, which may be NULL, is true of @arguments. */
enum wait_end turn_wait(wait_test *is_ready, const uint64_t *arguments, enum seat_polling polls,
			uint64_t deadline);

/* The result of an interrupted call that SA_RESTART applies to. */
static inline int64_t interrupted_result(void)
{
	return signals_restart_calls() ? SL_QEMU_RESTART : -EINTR;
}

/* clocks.c */

void clocks_init(void);
uint64_t clocks_deadline(struct timespec time, bool is_absolute);
/* From a timespec of the guest's, or NEVER for NULL. Gives 0, or minus an errno value. */
int clocks_read_deadline(uint64_t address, bool is_absolute, uint64_t *deadline);
struct timespec clocks_time_until(uint64_t deadline);
call_answer clocks_nanosleep, clocks_clock_nanosleep;

/* timers.c */

void timers_init(void);
/* Fires those of this process that are due. */
void timers_fire(void);
void timers_forget_descriptor(int fd);
void timers_after_fork(void);
void timers_before_exec(void);
void timers_after_exec(void);

/* futexes.c */

call_answer futexes_answer;
/* Wakes a waiter, as Linux does at the end of a thread with CLONE_CHILD_CLEARTID. */
void futexes_wake_joiner(const struct sl_seat *ended);

/* waits.c and transfers.c: calls that wait for descriptors, children or signals. */

call_answer *waits_examine(struct call *call);
call_answer *transfers_examine_read(const struct call *call);
call_answer *transfers_examine_write(const struct call *call);
void transfers_after_read(const struct call *call, int64_t result);

/* random.c */

/* One of the run's two sequences: turns->order_random or turns->guest_random. */
uint64_t random_next(uint64_t *state);
bool random_fill(uint64_t address, uint64_t size);
call_answer random_answer;

/* outside.c: notes what the seed does not decide. */

void outside_init(void);
void outside_note(enum sl_outside kind);
/* Whether the run has met something outside that it could be waiting for. */
bool outside_may_wake(void);
/* Or something that a plain sleep could be meant to give time to. */
bool outside_has_own_pace(void);
bool outside_is_inherited(uint64_t inode);
/* The program takes input from @fd, or asks whether it could. */
void outside_note_input(int fd);
void outside_note_open(uint64_t path);
void outside_note_signal(const siginfo_t *info);

#endif
