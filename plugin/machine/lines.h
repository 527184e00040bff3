/* Keeps the inputs of QEMU's interrupt controller equal to the models' interrupt lines. */
#ifndef SL_PLUGIN_MACHINE_LINES_H
#define SL_PLUGIN_MACHINE_LINES_H

#include "../internals/internals.h"
#include "arch/vm.h"
#include "soc/soc.h"

struct lines {
	bool levels[SL_VM_MAX_LINES]; /* As QEMU has them. */
	unsigned int raised;
};

void lines_update(struct lines *lines, const struct sl_soc *soc, const struct internals *internals);

#endif
