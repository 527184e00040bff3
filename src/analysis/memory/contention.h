/* Judges one cache line by its uses: see sharing.h. */
#ifndef SL_ANALYSIS_MEMORY_CONTENTION_H
#define SL_ANALYSIS_MEMORY_CONTENTION_H

#include "analysis/memory/sharing.h"

/* A line that is only handed over, as a new thread's arguments are, hardly ever has as many. */
#define SL_LEAST_TRANSFERS 3

/* @line has its uses and sums. Sets its .is_true. False when memory runs out. */
bool sl_judge_line(struct sl_contended_line *line, bool *is_contended);

#endif
