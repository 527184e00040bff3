/* The counting side of a board: the PMUs, and which CPUs' signals each one counts. */
#ifndef SL_SOC_COUNTERS_H
#define SL_SOC_COUNTERS_H

#include "soc/interconnect.h"
#include "timing/tally.h"

struct sl_counters;

/* Borrows @platform, and gives the PMUs that it describes their registers and lines on @bus. */
enum sl_status sl_counters_new(const struct sl_platform *platform, struct sl_interconnect *bus,
			       struct sl_counters **counters, struct sl_error *err);
/* Accepts NULL. */
void sl_counters_free(struct sl_counters *counters);

/* Says in @tally what @cpu's next run must count, and where it must end. False if nothing counts.
 */
bool sl_counters_prepare(const struct sl_counters *counters, int cpu,
			 struct sl_signal_tally *tally);
void sl_counters_add(struct sl_counters *counters, int cpu, const struct sl_run_timeline *timeline,
		     const struct sl_signal_tally *tally);

bool sl_counters_are_on(const struct sl_counters *counters, int cpu);

/* These do the PMUs' part of the functions with the same names in soc.h. */
void sl_counters_enter(struct sl_counters *counters, int cpu, const struct sl_context *context);
void sl_counters_exception(struct sl_counters *counters, int cpu, enum sl_exception exception);
void sl_counters_advance(struct sl_counters *counters, uint64_t time);

#endif
