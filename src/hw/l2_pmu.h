/* A cluster's L2 PMU: eight 32-bit event counters and a 64-bit cycle counter. */
#ifndef SL_HW_L2_PMU_H
#define SL_HW_L2_PMU_H

#include "arch/l2_pmu.h"
#include "hw/model.h"

#define SL_L2_PMU_WORDS (8 + 3 * SL_L2_COUNTERS)

struct sl_l2_pmu {
	struct sl_model port;	 /* The select and data registers, and the interrupt. */
	struct sl_model indexed; /* What they reach. */
	uint64_t state[SL_L2_PMU_WORDS];
	enum sl_signal signals[SL_L2_COLUMNS]; /* What L2PMRESR selects. */
	uint64_t *prepared;
	uint64_t hertz, now; /* The cluster's clock, and how far it has been counted. */
};

/* Each signal that a column is set to, or that is announced, is added to *@prepared. */
void sl_l2_pmu_init(struct sl_l2_pmu *pmu, uint64_t hertz, uint64_t *prepared);
/* Brings the cycle counter up to board time @now. */
void sl_l2_pmu_advance(struct sl_l2_pmu *pmu, uint64_t now);
/* @counts is indexed by signal. @origin is the rank in the cluster of the CPU that raised them. */
void sl_l2_pmu_count(struct sl_l2_pmu *pmu, unsigned int origin, const uint64_t *counts);

#endif
