/* Moves AUX data from the hardware to its rings before any is lost. */
#ifndef SL_BOARD_SCHED_DRAIN_H
#define SL_BOARD_SCHED_DRAIN_H

#include "board/sched/cpu.h"

/* How many blocks @cpu can run with no AUX data lost. It drains first if that is none. */
size_t sl_drain_make_room(struct sl_scheduler *sched, const struct sl_cpu *cpu);
void sl_drain_all(struct sl_scheduler *sched);
/* Call it before code is replaced, so that all trace of the old code is older than the record. */
void sl_drain_for_new_code(struct sl_scheduler *sched, struct sl_cpu *cpu);

#endif
