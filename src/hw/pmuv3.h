/* A core's PMUv3: six 32-bit event counters and a 64-bit cycle counter, behind system registers. */
#ifndef SL_HW_PMUV3_H
#define SL_HW_PMUV3_H

#include "arch/pmuv3.h"
#include "hw/model.h"
#include "hw/tally.h"

#define SL_PMUV3_WORDS (6 + 2 * (SL_PMUV3_CYCLE_COUNTER + 1))

struct sl_pmuv3 {
	struct sl_model model;
	uint64_t state[SL_PMUV3_WORDS];
	enum sl_signal signals[SL_PMUV3_CYCLE_COUNTER + 1]; /* What each counter is set to. */
	uint64_t *prepared;
};

/* Each signal that a counter is set to, or that is announced, is added to *@prepared. */
void sl_pmuv3_init(struct sl_pmuv3 *pmu, uint64_t *prepared);
bool sl_pmuv3_is_counting(const struct sl_pmuv3 *pmu);
/* Tells @tally which signals count at exception level @level, and how many would interrupt. */
void sl_pmuv3_ask(const struct sl_pmuv3 *pmu, unsigned int level, struct sl_tally *tally);
/* @counts is indexed by signal. */
void sl_pmuv3_count(struct sl_pmuv3 *pmu, unsigned int level, const uint64_t *counts);

#endif
