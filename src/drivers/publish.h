/* The sysfs files that tell users how to name a PMU's events. */
#ifndef SL_DRIVERS_PUBLISH_H
#define SL_DRIVERS_PUBLISH_H

#include "arch/core.h"
#include "arch/signals.h"
#include "perfcore/pmu.h"

/* A file in format/, for a @term that is the adjacent @bits of the attribute's @word. */
enum sl_status sl_pmu_publish_term(struct sl_pmu *pmu, const char *term, const char *word,
				   uint64_t bits, struct sl_error *err);
/* One file in events/ for each of the table's. */
/* Leaves out those that @core lacks, unless that is NULL. */
enum sl_status sl_pmu_publish_events(struct sl_pmu *pmu, const struct sl_pmu_event *table,
				     const struct sl_core *core, struct sl_error *err);

#endif
