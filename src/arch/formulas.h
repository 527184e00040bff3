/*
 * Arm's metrics for the top-down method: their names, groups and formulas, and which cores have
 * which. Stage 1 says where the cycles went, and stage 2 why.
 */
#ifndef SL_ARCH_FORMULAS_H
#define SL_ARCH_FORMULAS_H

#include "base/bits.h"

#define SL_MAX_OPERANDS 5

/* What the formulas must know of a kind of core. */
struct sl_metric_core {
	const char *name;  /* NULL if Arm publishes no metrics for it. */
	unsigned int rank; /* It has the metrics whose .least_rank is no more. */
	unsigned int slots;
	/*
	 * A mispredicted branch shows as this many cycles of stalled slots at each end, which are
	 * moved to bad speculation.
	 */
	unsigned int refill_frontend, refill_backend;
	bool extra_slot; /* It counts one stalled front-end slot too many in each cycle. */
};

struct sl_formula {
	const char *name; /* NULL ends the table. */
	const char *unit;
	const char *groups; /* With spaces between them. */
	double factor;
	const char *events[SL_MAX_OPERANDS]; /* Unless it has a function, the divisor is first. */
	double (*function)(const struct sl_metric_core *core, const double *counts);
	unsigned int least_rank;
};

extern const struct sl_formula sl_formulas[];

/* A group, in the order of Arm's files. */
struct sl_metric_group {
	const char *name; /* NULL ends the table. */
	bool repeats;	  /* Each of its metrics is in a narrower group too. */
};

extern const struct sl_metric_group sl_metric_groups[];

#define SL_SLOTS_GROUP	"Topdown_L1"
#define SL_CYCLES_GROUP "Cycle_Accounting" /* Stage 1, where there are no slots to count. */

struct sl_metric_core sl_metric_core_of(uint32_t midr);
bool sl_formula_is_in(const struct sl_formula *formula, const char *group);
size_t sl_formula_operands(const struct sl_formula *formula);
/* @counts are those of its events. NAN if there is nothing to divide by. */
double sl_formula_value(const struct sl_formula *formula, const struct sl_metric_core *core,
			const double *counts);
/* The groups of stage 2 that explain a large figure of stage 1, in words. */
const char *sl_formula_next_groups(const struct sl_formula *formula);

#endif
