/* The signals that follow from the instructions alone, whatever ran before them. */
#ifndef SL_TIMING_RETIRE_H
#define SL_TIMING_RETIRE_H

#include "arch/run.h"
#include "timing/tally.h"

/* Ends @run on the first instruction that takes one of these signals to its limit, if any does. */
void sl_retire_cut(struct sl_run *run, const struct sl_signal_tally *tally);
void sl_retire_count(const struct sl_run *run, struct sl_signal_tally *tally);

#endif
