/* Takes a CPU's thread one step through its feed: a run, an event, or a probe. */
#ifndef SL_BOARD_SCHED_STEP_H
#define SL_BOARD_SCHED_STEP_H

#include "base/error.h"
#include "board/sched/cpu.h"

enum sl_status sl_cpu_step(struct sl_scheduler *sched, struct sl_cpu *cpu,
			   enum sl_step_result *step, struct sl_error *err);

#endif
