/* The cs_etm PMU: its tracers, its usual options, and what a decoder must be told about both. */
#ifndef SL_SESSION_CS_ETM_H
#define SL_SESSION_CS_ETM_H

#include "session/pmus.h"

#define SL_CS_ETM "cs_etm"
/* How many CPUs can each have a trace ID of their own, by the old rule. */
#define SL_LEGACY_ID_CPUS 48
/* The kernel claims a path only when a thread is scheduled, and then fails in silence. */
#define SL_SINK_IN_USE                                                           \
	"its sink is in use, or a debugger has claimed the path; end the other " \
	"session, and clear enable_source under /sys/bus/coresight/devices"
#define SL_NO_CONTEXT_IDS \
	"no context IDs, so only switch records tell threads apart: %s; --per-thread is exact"

/* Fails, with the cause and the fix, if the kernel has no such PMU. */
enum sl_status sl_cs_etm_find(const struct sl_pmus *pmus, const struct sl_pmu_info **pmu,
			      struct sl_error *err);
/* The CPUs that have an ETMv4 or ETE. */
struct sl_cpuset sl_cs_etm_tracers(const struct sl_pmu_info *pmu);
/* What to say of a CPU that is not among them. */
const char *sl_cs_etm_no_tracer(const struct sl_kernel *kernel);

/* Each turns its option on, if it is to be had. The second returns NULL, or else why not. */
void sl_cs_etm_want_timestamps(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr);
const char *sl_cs_etm_want_context_ids(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr);
/*
 * Fails if a tracer has too few comparators for @filters, as PERF_EVENT_IOC_SET_FILTER wants them.
 * Linux takes such filters, and then fails in silence to start the tracer.
 */
enum sl_status sl_cs_etm_check_filters(const struct sl_pmu_info *pmu, const char *filters,
				       struct sl_error *err);
/* The config bits that old releases of perf look for in a capture made with @attr. */
uint64_t sl_cs_etm_legacy_config(const struct sl_pmu_info *pmu, const struct sl_perf_attr *attr);

/* Builds the AUXTRACE_INFO record for @cpus in an empty buffer. */
enum sl_status sl_cs_etm_describe(const struct sl_pmu_info *pmu, const struct sl_perf_attr *attr,
				  const struct sl_cpuset *cpus, bool snapshot,
				  struct sl_buffer *record, struct sl_error *err);

#endif
