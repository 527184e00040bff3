/* What users can set about scheduling. */
#ifndef SL_BOARD_SCHED_OPTIONS_H
#define SL_BOARD_SCHED_OPTIONS_H

#include "base/vec.h"

struct sl_planned_hotplug {
	uint64_t time;
	int cpu;
	bool online;
};

/* All zeroes is the defaults. */
struct sl_sched_options {
	bool may_lose;		 /* Drain only at switches and on the timer, as Linux does. */
	uint64_t drain_period;	 /* 0 for no timer. */
	uint64_t migrate_period; /* 0 for never. */
	int start_cpu;
	SL_VEC(struct sl_planned_hotplug) hotplug; /* In order of time. */
};

#endif
