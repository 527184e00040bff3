/* Short real runs, for faults that sysfs does not show. */
#ifndef SL_SESSION_DOCTOR_TRIALS_H
#define SL_SESSION_DOCTOR_TRIALS_H

#include "session/events/events.h"

/* Runs a program of three instructions, on a kernel that runs AArch64 programs. */
enum sl_status sl_try_program(struct sl_kernel *kernel, struct sl_error *err);
/* Sets up trace on @cpu and, where this process can run there, traces it for a moment. */
enum sl_status sl_try_aux_event(const struct sl_pmus *pmus, const struct sl_event_spec *event,
				int cpu, struct sl_error *err);

#endif
