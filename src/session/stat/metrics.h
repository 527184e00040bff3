/* From the metrics that the user names to the groups of events that count them. */
#ifndef SL_SESSION_STAT_METRICS_H
#define SL_SESSION_STAT_METRICS_H

#include "arch/formulas.h"
#include "session/events/events.h"

/* A formula on one kind of core. */
struct sl_metric {
	const struct sl_formula *formula;
	struct sl_metric_core core;
	char core_name[48]; /* Or that of its PMU, if the core is not known. */
	uint32_t pmu;	    /* Its type. */
	unsigned int stage;
	size_t events[SL_MAX_OPERANDS]; /* Indexes into the list of events. */
};

typedef SL_VEC(struct sl_metric) sl_metrics;

struct sl_metric_choice {
	const char *const *names; /* Each as one -M: metrics and groups, with commas. */
	size_t name_count;
	unsigned int stages; /* Also every metric of top-down's stages up to this one. */
};

/*
 * Appends the chosen metrics of each kind of core, and to @events what they need. A metric's events
 * are in one group if the PMU has room, so that they count over the very same time.
 */
enum sl_status sl_metrics_plan(const struct sl_pmus *pmus, const struct sl_metric_choice *choice,
			       sl_event_list *events, sl_metrics *metrics, struct sl_error *err);
/* Whether any core has it. */
bool sl_metrics_offer(const struct sl_pmus *pmus, const struct sl_formula *formula);

#endif
