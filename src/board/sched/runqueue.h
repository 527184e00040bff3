/* Places threads on CPUs, and takes them off again. */
#ifndef SL_BOARD_SCHED_RUNQUEUE_H
#define SL_BOARD_SCHED_RUNQUEUE_H

#include "board/sched/cpu.h"

/* Gives a free CPU to the first thread in the queue that may use one. Returns whether it did. */
bool sl_runqueue_dispatch(struct sl_scheduler *sched);
/* To the first CPU from @to on that it may use: if that is free, or it may not stay where it is. */
void sl_runqueue_move(struct sl_scheduler *sched, struct sl_guest_thread *thread, int to);
void sl_runqueue_block(struct sl_scheduler *sched, struct sl_cpu *cpu);
/* Queues the thread whose event is the oldest of all, if it is blocked and that event is due. */
void sl_runqueue_wake(struct sl_scheduler *sched);
/* Lets a thread return from its call at board time @time, however late the host ran it. */
void sl_runqueue_release(struct sl_scheduler *sched, struct sl_guest_thread *thread, uint64_t time);
/* These two return whether they moved any thread. */
bool sl_runqueue_stall(struct sl_scheduler *sched, uint64_t clock_now);
bool sl_runqueue_requeue_stalled(struct sl_scheduler *sched, uint64_t clock_now);
/* Ends the longest time slice, if it is used up and a thread is waiting. */
void sl_runqueue_preempt(struct sl_scheduler *sched);
/* Moves every thread to the next CPU. */
void sl_runqueue_migrate(struct sl_scheduler *sched);
void sl_runqueue_hotplug(struct sl_scheduler *sched, struct sl_cpu *cpu, bool online);
/* Whether every thread is blocked, and none only by the host. */
bool sl_runqueue_is_idle(const struct sl_scheduler *sched);

#endif
