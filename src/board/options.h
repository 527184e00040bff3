/* What users can set on the virtual board. */
#ifndef SL_BOARD_OPTIONS_H
#define SL_BOARD_OPTIONS_H

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

struct sl_planned_hotplug {
	uint64_t time;
	int cpu;
	bool online;
};

/* All zeroes is the defaults. */
struct sl_board_options {
	char *sysroot;
	bool may_lose;		 /* Drain only at switches and on the timer, as Linux does. */
	uint64_t drain_period;	 /* 0 for no timer. */
	uint64_t migrate_period; /* 0 for never. */
	int start_cpu;
	SL_VEC(struct sl_planned_hotplug) hotplug; /* In order of time. */
};

enum sl_status sl_board_options_set(struct sl_board_options *options, int cpus, const char *name,
				    const char *value, struct sl_error *err);
void sl_board_options_free(struct sl_board_options *options);

#endif
