/* What an A64 instruction does to the flow of control and to memory. */
#ifndef SL_ARCH_A64_H
#define SL_ARCH_A64_H

#include "base/bits.h"

#define SL_A64_SIZE 4U

/* An instruction's class is a set of these. */
enum sl_a64_class {
	SL_A64_DIRECT = SL_BIT(0),	/* A branch that holds its target. */
	SL_A64_INDIRECT = SL_BIT(1),	/* A branch to a register. */
	SL_A64_CONDITIONAL = SL_BIT(2), /* With DIRECT. */
	SL_A64_CALL = SL_BIT(3),	/* With DIRECT or INDIRECT: sets the link register. */
	SL_A64_RETURN = SL_BIT(4),	/* With INDIRECT. */
	SL_A64_ERET = SL_BIT(5),	/* With INDIRECT. */
	SL_A64_ISB = SL_BIT(6),
	SL_A64_WAIT = SL_BIT(7), /* WFI, WFE and their timed forms. */
	SL_A64_TSTART = SL_BIT(8),
	SL_A64_SYSCALL = SL_BIT(9), /* SVC, HVC, SMC: completes, then raises an exception. */
	SL_A64_TRAP = SL_BIT(10),   /* BRK, HLT, UDF: raises an exception instead of completing. */

	SL_A64_BRANCH = SL_A64_DIRECT | SL_A64_INDIRECT,
	/* What every tracer gives an atom. Some add WAIT, and ETE adds TSTART. */
	SL_A64_WAYPOINT = SL_A64_BRANCH | SL_A64_ISB,
};

struct sl_a64_flow {
	uint32_t class;
	int32_t offset; /* Of a direct branch's target, in bytes from the branch. */
};

/* A quick test, false for most instructions: then the class is empty, or that of UDF. */
static inline bool sl_a64_may_branch(uint32_t opcode)
{
	return (opcode & 0x1c000000) == 0x14000000;
}

struct sl_a64_flow sl_a64_flow(uint32_t opcode);

enum sl_a64_memory {
	SL_A64_LOAD = SL_BIT(0),
	SL_A64_STORE = SL_BIT(1), /* An atomic read-modify-write is both; a prefetch is neither. */
};

unsigned int sl_a64_memory(uint32_t opcode);
/* How many bytes a load or store moves; 0 if it is none. For a list of vectors, those of one. */
unsigned int sl_a64_access_size(uint32_t opcode);
/* Whether it loads or stores at an offset from the stack pointer. */
bool sl_a64_is_on_stack(uint32_t opcode);
/* Whether it can take a data abort: loads, stores and cache maintenance by address. */
bool sl_a64_may_fault(uint32_t opcode);

/* CPYM and SETM, which do the bulk of a memcpy() or memset(), can be interrupted part-way. */
static inline bool sl_a64_is_interruptible(uint32_t opcode)
{
	return (opcode & 0x3be00c00) == 0x19400400 || (opcode & 0x3be0cc00) == 0x19c04400;
}

#endif
