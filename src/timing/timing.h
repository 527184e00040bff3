/*
 * The timing stage is the only owner of cycles, and of all else that is modelled about a core.
 *
 * Every run passes through sl_timing_run() once, before any device sees it. The stage takes the run
 * through the model of that CPU's core (pipeline.h) and its memory (memory/memory.h). It gives a
 * timeline, from which the tracer takes timestamps and cycle counts and the scheduler takes the
 * time, and a tally, from which the PMUs count. No other room prices an instruction or turns cycles
 * into time.
 *
 * The state of a core cannot be wound back. So the caller says beforehand where the run must end,
 * by a deadline and by the counters' limits in the tally, and the stage cuts the run there.
 *
 * Instructions are decoded once for each block. The owner of a table of blocks keeps what
 * sl_op_decode() makes of them in a second table, which it passes with each run. An untimed
 * platform needs none: its clock just counts instructions.
 */
#ifndef SL_TIMING_TIMING_H
#define SL_TIMING_TIMING_H

#include "arch/op.h"
#include "arch/platform.h"
#include "timing/picker.h"
#include "timing/tally.h"
#include "timing/timeline.h"

/* The board time that the kernel's part of a system call takes, in nanoseconds. */
#define SL_TIMING_SYSCALL 200

/* The board time that a run is given. It ends with the first instruction that passes the deadline.
 */
struct sl_time_slot {
	uint64_t start;
	uint64_t deadline; /* UINT64_MAX for none. */
};

struct sl_timing;

/* Makes a core for each CPU of @platform, which is borrowed. */
enum sl_status sl_timing_new(const struct sl_platform *platform, struct sl_timing **timing,
			     struct sl_error *err);
/* Accepts NULL. */
void sl_timing_free(struct sl_timing *timing);

/* From now on @cpu runs in @context. */
void sl_timing_enter(struct sl_timing *timing, int cpu, const struct sl_context *context);
/*
 * Cuts @run where @slot or a limit of @tally says, and counts what is left of it in @tally, which
 * may be NULL. So may @picker, which an untimed platform ignores. The result borrows @run, and
 * lasts until the next call.
 */
const struct sl_run_timeline *sl_timing_run(struct sl_timing *timing, int cpu, struct sl_run *run,
					    struct sl_time_slot slot, struct sl_signal_tally *tally,
					    struct sl_picker *picker);
/* Returns how short rounds should become, in nanoseconds, or 0 if no cores fought over a line. */
uint64_t sl_timing_end_round(struct sl_timing *timing);

#endif
