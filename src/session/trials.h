/* Small real runs, which show what no file does. */
#ifndef SL_SESSION_TRIALS_H
#define SL_SESSION_TRIALS_H

#include "session/pmus.h"

/* Runs a program of three instructions, on a kernel that runs AArch64 programs. */
enum sl_status sl_try_program(struct sl_kernel *kernel, struct sl_error *err);
/* Opens an event and, if it has a period, its ring. */
enum sl_status sl_try_event(const struct sl_pmus *pmus, struct sl_perf_attr attr,
			    struct sl_error *err);
/* Sets up trace on @cpu and, where this process can run there, traces it for a moment. */
enum sl_status sl_try_tracer(const struct sl_pmus *pmus, const struct sl_pmu_info *pmu, int cpu,
			     struct sl_error *err);

#endif
