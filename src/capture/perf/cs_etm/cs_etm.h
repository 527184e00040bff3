/*
 * The AUX kind of CoreSight, as the perf.data reader sees it.
 *
 * The AUXTRACE_INFO record has each CPU's tracer, with its registers; these become the capture's
 * tracers. Newer kernels choose trace IDs as the CPUs start, and report them in AUX_OUTPUT_HW_ID
 * records. A piece is either the frames of a sink or the raw stream of one tracer, as its AUX
 * record says. Last, the pieces are checked for two faults of Linux's drivers.
 */
#ifndef SL_CAPTURE_PERF_CS_ETM_CS_ETM_H
#define SL_CAPTURE_PERF_CS_ETM_CS_ETM_H

#include "base/cpuset.h"
#include "capture/perf/reader.h"

/* What shared_sinks.c keeps from one update to the next. */
struct sl_sink_history {
	SL_VEC(struct sl_sink_pieces) sinks;
	SL_VEC(struct sl_sink_use) uses; /* Read only once a piece is in doubt, which is rare. */
	bool has_uses, uses_sorted;
};

struct sl_cs_etm_state {
	uint64_t version;
	uint32_t pmu_type;
	bool timestamps_are_time; /* Every tracer counts what the kernel's clock counts. */
	bool ids_may_follow;	  /* The capture was growing when its tracers were read. */
	uint32_t stream_of_cpu[SL_MAX_CPUS]; /* From 1. */
	struct sl_map hw_id_of_cpu;
	struct sl_map number_of_sink; /* From 1. */
	struct sl_sink_history history;
};

/* 1 more than the index of the tracer of @cpu, or 0 if it has none. */
static inline uint32_t sl_cs_etm_stream_of(const struct sl_cs_etm_state *state, int32_t cpu)
{
	return cpu >= 0 && cpu < SL_MAX_CPUS ? state->stream_of_cpu[cpu] : 0;
}

/* Finds the pieces from @first_new on that Linux may have delivered in place of the trace. */
enum sl_status sl_cs_etm_check_shared_sinks(struct sl_perf_reader *reader, size_t first_new,
					    struct sl_error *err);

#endif
