/* The signals that follow from the instructions alone, whatever ran before them. */
#ifndef SL_HW_RETIRE_H
#define SL_HW_RETIRE_H

#include "arch/run.h"
#include "hw/tally.h"

/* Ends @run on the first instruction that takes one of these signals to its limit, if any does. */
void sl_retire_cut(struct sl_run *run, const struct sl_tally *tally);
void sl_retire_count(const struct sl_run *run, struct sl_tally *tally);

/* The address that ran after the block at @index of the path. */
static inline uint64_t sl_run_after(const struct sl_run *run, size_t index)
{
	return index + 1 < run->count ? run->blocks[run->path[index + 1]].address : run->next;
}

/* The instructions of that block that are in the run: from the first of these, up to the second. */
static inline unsigned int sl_run_from(const struct sl_run *run, size_t index)
{
	return index == 0 ? run->from : 0;
}

static inline unsigned int sl_run_to(const struct sl_run *run, size_t index)
{
	return index + 1 < run->count ? run->blocks[run->path[index]].length : run->to;
}

#endif
