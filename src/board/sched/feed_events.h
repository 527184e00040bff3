/*
 * Does what a kernel would about the events of a feed. The host has already run each system call,
 * so what is left to decide is which thread waited, and for which other.
 */
#ifndef SL_BOARD_SCHED_FEED_EVENTS_H
#define SL_BOARD_SCHED_FEED_EVENTS_H

#include "board/sched/thread.h"

/* *@step is SL_STEP_PROGRESS on entry, and changes if the thread must wait or has ended. */
enum sl_status sl_handle_feed_event(struct sl_scheduler *sched, struct sl_cpu *cpu,
				    const struct sl_feed_event *event, enum sl_step_result *step,
				    struct sl_error *err);
/* What becomes of a thread that is in a system call which has not returned yet. */
enum sl_step_result sl_syscall_await(const struct sl_scheduler *sched,
				     const struct sl_guest_thread *thread);
/* Passes over @block if it is an SVC that QEMU runs again after a signal: a call counts once. */
bool sl_syscall_skip_repeat(struct sl_guest_thread *thread, const struct sl_block *block);

#endif
