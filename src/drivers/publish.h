/* The sysfs files that the counting PMUs have in common. */
#ifndef SL_DRIVERS_PUBLISH_H
#define SL_DRIVERS_PUBLISH_H

#include "arch/signals.h"
#include "perfcore/pmu.h"

enum sl_status sl_pmu_publish_cpus(struct sl_pmu *pmu, const char *path,
				   const struct sl_cpuset *cpus, struct sl_error *err);
/* A file in format/, for a term that is the adjacent @bits of the attribute's @word. */
enum sl_status sl_pmu_publish_term(struct sl_pmu *pmu, const char *path, const char *word,
				   uint64_t bits, struct sl_error *err);
/* One file in events/ for each of the table's. */
enum sl_status sl_pmu_publish_events(struct sl_pmu *pmu, const struct sl_pmu_event *table,
				     struct sl_error *err);

#endif
