/*
 * The system registers that a board's CPUs have and QEMU's lack: those of the models, and the few
 * by which a kernel finds the models.
 */
#ifndef SL_PLUGIN_MACHINE_SYSREGS_H
#define SL_PLUGIN_MACHINE_SYSREGS_H

#include "../internals/internals.h"
#include "arch/vm.h"
#include "soc/soc.h"

struct sysregs {
	const struct sl_platform *platform;
	struct sl_soc *soc;
	uint64_t trace_filters[SL_VM_MAX_CPUS]; /* TRFCR, for CPUs whose tracer's model has none. */
};

void sysregs_define(const struct sysregs *sysregs, const struct internals *internals);
uint64_t sysregs_read(const struct sysregs *sysregs, int cpu, unsigned int number);
void sysregs_write(struct sysregs *sysregs, int cpu, unsigned int number, uint64_t value);

/* Whether it is a register of an ETE, or of an ETM that has them. */
bool sysregs_is_of_tracer(unsigned int number);

#endif
