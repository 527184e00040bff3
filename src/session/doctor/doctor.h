/*
 * Finds out, by trying, whether a kernel can count, sample and trace, and has SPE and branch
 * records; and if not, why.
 *
 * It asks stat, record and trace for the events that they open by default, and opens those through
 * the same code, on each kind of core and on each tracer. So a finding has the words of the error
 * that the command would give. On the virtual board it first runs a program, to try QEMU.
 */
#ifndef SL_SESSION_DOCTOR_DOCTOR_H
#define SL_SESSION_DOCTOR_DOCTOR_H

#include "session/events/pmus.h"

enum sl_ability {
	SL_COUNTING,
	SL_SAMPLING,
	SL_TRACING,
	/* Few machines have the rest, and one is sound without them. */
	SL_SAMPLING_SPE,
	SL_SAMPLING_BRANCHES,
	SL_ABILITIES
};

struct sl_verdict {
	bool available;
	sl_names findings; /* What stands in the way, or limits it: each a cause and its fix. */
};

struct sl_checkup {
	struct sl_verdict verdicts[SL_ABILITIES];
};

/* Fails only for want of memory. Free @checkup either way. */
enum sl_status sl_checkup_run(struct sl_checkup *checkup, const struct sl_pmus *pmus,
			      struct sl_error *err);
void sl_checkup_free(struct sl_checkup *checkup);

#endif
