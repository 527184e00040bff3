/*
 * Passes on the plugin's notes of how a thread gets memory. Runs end at each, so that it gets the
 * CPU's time and the thread's stack, but the CPU is not interrupted.
 */
#ifndef SL_BOARD_SCHED_ALLOCATIONS_H
#define SL_BOARD_SCHED_ALLOCATIONS_H

#include "board/sched/thread.h"

/* How many blocks the thread may run once the notes that are due have been reported. */
size_t sl_allocations_ahead(const struct sl_guest_thread *thread);
/* Reports those that come before the next block of the CPU's thread. */
void sl_allocations_report(struct sl_scheduler *sched, const struct sl_cpu *cpu);

#endif
