/* The part of the core PMU's driver that gives samples their branch stacks, from BRBE. */
#ifndef SL_DRIVERS_BRBE_H
#define SL_DRIVERS_BRBE_H

#include "arch/brbe.h"
#include "perfcore/pmu.h"

/* What an event wants of the buffer, as its registers. Several events' are ORed together. */
struct sl_brbe_config {
	uint64_t control, filter;
};

/* How many records @cpu's buffer holds; 0 if it has none. */
unsigned int sl_brbe_size(struct sl_bus *bus, int cpu);
/* Refuses what Linux does. With no timing model, there are no mispredictions and no cycles. */
enum sl_status sl_brbe_configure(const struct sl_perf_attr *attr, bool untimed,
				 struct sl_brbe_config *config, struct sl_error *err);
/* Empties the buffer, so that no stack has a hole in it, and starts it. All zeroes stops it. */
void sl_brbe_restart(struct sl_bus *bus, int cpu, struct sl_brbe_config config);
/* Reads those of the records that @config asks for, newest first, and returns how many. */
uint32_t sl_brbe_read(struct sl_bus *bus, int cpu, struct sl_brbe_config config,
		      struct sl_branch_entry entries[SL_BRBE_MOST_RECORDS]);

#endif
