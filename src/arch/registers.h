/* The registers that unwinding a sampled stack needs, by perf's numbers and by DWARF's. */
#ifndef SL_ARCH_REGISTERS_H
#define SL_ARCH_REGISTERS_H

#include <stdint.h>

#define SL_MAX_REGISTERS 33 /* By DWARF's numbers. */

struct sl_register_set {
	const char *machine;  /* As from uname -m. */
	uint64_t sampled;     /* For sample_regs_user. */
	uint64_t link;	      /* Its bit for the link register; 0 if the machine has none. */
	const int8_t *number; /* DWARF's, for each of perf's up to the last in .sampled. */
	/* These are DWARF's numbers. */
	uint8_t pc, stack_pointer;
	uint64_t preserved;    /* Those that a callee keeps unless its frame says otherwise. */
	uint64_t address_bits; /* Of a return address; the rest may hold a signature. */
};

/* A copy of a thread's registers and stack. */
struct sl_stack_copy {
	uint64_t register_mask; /* By perf's numbers. 0 if the sample has no registers. */
	const uint8_t *registers;
	const uint8_t *bytes; /* From the stack pointer up. NULL if the sample has no stack. */
	uint64_t size;
};

/* NULL for a machine that is not known here. */
const struct sl_register_set *sl_registers_of(const char *machine);

#endif
