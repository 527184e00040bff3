/* The driver for ETMv4 and ETE tracers. */
#ifndef SL_DRIVERS_CORESIGHT_ETM_H
#define SL_DRIVERS_CORESIGHT_ETM_H

#include "arch/etm4.h"
#include "arch/strobe.h"
#include "drivers/coresight/device.h"
#include "perfcore/pmu.h"

struct sl_etm_config {
	uint32_t options; /* For TRCCONFIGR. Those that the tracer lacks have no effect. */
	unsigned int trace_id;
	unsigned int cycle_threshold;
	unsigned int timestamp_period; /* In cycles; 0 for timestamps only where they must be. */
	struct sl_strobe strobe; /* Its window is 0 for none. It sets the timestamps' period too. */
	bool exclude_user, exclude_kernel;
	struct sl_filter filters[SL_MAX_FILTERS];
	size_t filter_count;
	bool started; /* The state of the start and stop filters. */
	bool paused;
};

/* Fails if the tracer is claimed, or does not start. */
bool sl_etm_enable(struct sl_cs_device *etm, const struct sl_etm_config *config);
/* Returns the state of the start and stop filters. */
bool sl_etm_disable(struct sl_cs_device *etm);

/* These change only whether it runs. They fail on a tracer that cannot pause. */
bool sl_etm_pause(struct sl_cs_device *etm);
bool sl_etm_resume(struct sl_cs_device *etm);

unsigned int sl_etm_comparators(const struct sl_cs_device *etm);

#endif
