/*
 * The instructions that the plugin watches. It cannot read registers, so it learns their values
 * where the kernel moves them to or from memory.
 */
#ifndef SL_PLUGIN_MACHINE_OPCODES_H
#define SL_PLUGIN_MACHINE_OPCODES_H

#include "arch/etm4.h"

#define OPCODE_RT     SL_BITS(4, 0)
#define OPCODE_RN     SL_BITS(9, 5)
#define OPCODE_SYSREG SL_BITS(20, 5)
#define STACK_POINTER 31U

static inline unsigned int data_register(uint32_t opcode)
{
	return SL_GET(OPCODE_RT, opcode);
}

static inline bool is_on_stack(uint32_t opcode)
{
	return SL_GET(OPCODE_RN, opcode) == STACK_POINTER;
}

/* MRS Xt, ELR_EL1 */
static inline bool reads_return_address(uint32_t opcode)
{
	return (opcode & ~OPCODE_RT) ==
	       (0xd5200000 | SL_FIELD(OPCODE_SYSREG, SL_SYSREG(3, 0, 4, 0, 1)));
}

/* MSR CONTEXTIDR_EL1, Xt */
static inline bool writes_context_id(uint32_t opcode)
{
	return (opcode & ~OPCODE_RT) ==
	       (0xd5000000 | SL_FIELD(OPCODE_SYSREG, SL_SYSREG(3, 0, 13, 0, 1)));
}

/* WFE */
static inline bool waits_for_event(uint32_t opcode)
{
	return opcode == 0xd503205f;
}

/* MRS or MSR of a trace register, or of a PMU, SPE, TRBE or the implementation's own. */
static inline bool may_reach_model(uint32_t opcode)
{
	const unsigned int number = SL_GET(OPCODE_SYSREG, opcode), crn = number >> 7 & 15;

	return (opcode & 0xffd00000) == 0xd5100000 &&
	       (number >> 11 == SL_SYSREG(2, 1, 0, 0, 0) >> 11 || number == SL_TRFCR_EL1 ||
		crn == 9 || crn >= 14);
}

/* STP Xt, Xt2, [SP, #n] */
static inline bool saves_pair(uint32_t opcode)
{
	return (opcode & 0xffc00000) == 0xa9000000 && is_on_stack(opcode);
}

/* LDR Wt or LDRSW Xt, [Xn, #n] */
static inline bool loads_word(uint32_t opcode)
{
	return (opcode & 0xffc00000) == 0xb9400000 || (opcode & 0xffc00000) == 0xb9800000;
}

/* What readl(), writel() and writeq() can become: LDR, STR or LDAR of Wt, or STR of Xt. */
static inline bool may_reach_device(uint32_t opcode)
{
	return ((opcode & 0xfe800000) == 0xb8000000 || (opcode & 0xfec00000) == 0xf8000000 ||
		(opcode & 0xfffffc00) == 0x88dffc00) &&
	       !is_on_stack(opcode);
}

#endif
