/* Which instructions touch memory. */
#include "arch/a64.h"

/* The first row that matches an opcode gives the result. */
struct encoding {
	uint32_t mask, value, result;
};

#define BOTH (SL_A64_LOAD | SL_A64_STORE)

static const struct encoding memory_encodings[] = {
	{ 0xff000000, 0xd8000000, 0 },		  /* PRFM literal */
	{ 0x3b000000, 0x18000000, SL_A64_LOAD },  /* LDR literal */
	{ 0x3fa07c00, 0x08a07c00, BOTH },	  /* CAS */
	{ 0xbfa07c00, 0x08207c00, BOTH },	  /* CASP */
	{ 0x3f20fc00, 0x3820c000, SL_A64_LOAD },  /* LDAPR */
	{ 0x3f200c00, 0x38200000, BOTH },	  /* LDADD and its kin, SWP */
	{ 0xff200400, 0xf8200400, SL_A64_LOAD },  /* LDRAA, LDRAB */
	{ 0xfec00000, 0xf8800000, 0 },		  /* PRFM, PRFUM */
	{ 0x3e800000, 0x38800000, SL_A64_LOAD },  /* LDRSB, LDRSH, LDRSW */
	{ 0x3fa00c00, 0x19800000, SL_A64_LOAD },  /* LDAPURSB and its kin */
	{ 0x3be00c00, 0x19c00400, SL_A64_STORE }, /* SETP, SETM, SETE */
	{ 0x3b200c00, 0x19000400, BOTH },	  /* CPYP, CPYM, CPYE */
	{ 0x0a400000, 0x08400000, SL_A64_LOAD },  /* The rest of the group: bit 22 means load. */
	{ 0x0a400000, 0x08000000, SL_A64_STORE },
	{ 0xfe000000, 0xe4000000, SL_A64_STORE }, /* SVE */
	{ 0x9e000000, 0x84000000, SL_A64_LOAD },
	{ 0xfe200000, 0xe0200000, SL_A64_STORE }, /* SME */
	{ 0xfe200000, 0xe0000000, SL_A64_LOAD },
};

unsigned int sl_a64_memory(uint32_t opcode)
{
	for (size_t i = 0; i < SL_COUNT(memory_encodings); i++)
		if ((opcode & memory_encodings[i].mask) == memory_encodings[i].value)
			return memory_encodings[i].result;
	return 0;
}

unsigned int sl_a64_access_size(uint32_t opcode)
{
	const unsigned int size = opcode >> 30;
	const bool is_vector = opcode & SL_BIT(26);

	if (!sl_a64_memory(opcode))
		return 0;
	if ((opcode & 0x3fa00000) == 0x08200000) /* LDXP, STXP, CASP */
		return 8U << (size & 1);
	if ((opcode & 0x3a000000) == 0x28000000) /* Other pairs */
		return 8U << (is_vector ? size : size / 2);
	if ((opcode & 0x3b000000) == 0x18000000) /* LDR literal */
		return 4U << (is_vector ? size : size & 1);
	if ((opcode & 0x0e000000) == 0x08000000 || (opcode & 0x3e000000) == 0x3c000000)
		return is_vector && opcode & SL_BIT(23) ? 16 : 1U << size;
	return 16;
}

bool sl_a64_is_on_stack(uint32_t opcode)
{
	const bool is_literal = (opcode & 0x3b000000) == 0x18000000;

	return (opcode & 0x0a0003e0) == 0x080003e0 && !is_literal && sl_a64_memory(opcode);
}

bool sl_a64_may_fault(uint32_t opcode)
{
	bool maintains_cache = (opcode & 0xfffff000) == 0xd50b7000; /* DC and IC at EL0 */

	return maintains_cache || sl_a64_memory(opcode);
}
