/* A virtual CPU: taking it into user code and out again, and serving its interrupts. */
#ifndef SL_BOARD_SCHED_CPU_H
#define SL_BOARD_SCHED_CPU_H

#include "arch/run.h"

struct sl_scheduler;

struct sl_cpu {
	int number;
	uint64_t time;
	struct sl_guest_thread *thread; /* NULL while it is idle. */
	uint64_t slice_start;
	int trace_buffer; /* That its tracer last started to write to: see struct sl_trace_start. */
	uint64_t sample_pc; /* If not 0, samples belong here and not to the next instruction. */
	bool online, in_user;
	bool starved; /* Its thread's feed had no more data at the last try. */
};

/* What came of one step of a CPU's thread. */
enum sl_step_result {
	SL_STEP_PROGRESS,
	SL_STEP_STARVED,      /* Its feed does not say what happens next. */
	SL_STEP_BLOCKED,      /* It must wait for other threads. */
	SL_STEP_ENDED,	      /* It is gone. */
	SL_STEP_NEEDS_READER, /* An AUX ring is full. */
};

/* Takes the CPU into its thread's code, unless it is there. */
void sl_cpu_enter(struct sl_scheduler *sched, struct sl_cpu *cpu);
/* Takes the CPU out of user code, if it is there, as it must be before the perf core is called. */
void sl_cpu_interrupt(struct sl_scheduler *sched, struct sl_cpu *cpu, enum sl_exception cause);
/* Runs the handlers of raised interrupt lines, and perf's timers. */
void sl_cpu_serve(struct sl_scheduler *sched, struct sl_cpu *cpu);

#endif
