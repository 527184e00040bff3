/* The registers that unwinding a sampled stack needs, by perf's numbers and by DWARF's. */
#ifndef SL_ARCH_REGISTERS_H
#define SL_ARCH_REGISTERS_H

#include <stdint.h>

#define SL_MAX_REGISTERS 33 /* By DWARF's numbers. */

struct sl_register_set {
	const char *machine;  /* As from uname -m. */
	uint64_t sampled;     /* For sample_regs_user. */
	const int8_t *number; /* DWARF's, for each of perf's up to the last in .sampled. */
	/* These are DWARF's numbers. */
	uint8_t pc, stack_pointer;
	uint64_t preserved;    /* Those that a callee keeps unless its frame says otherwise. */
	uint64_t address_bits; /* Of a return address; the rest may hold a signature. */
};

/* NULL for a machine that is not known here. */
const struct sl_register_set *sl_registers_of(const char *machine);

#endif
