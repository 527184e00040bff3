/* Which instructions touch memory, and what the board charges for each. */
#include "arch/a64.h"

/* The first row that matches an opcode gives the result. */
struct encoding {
	uint32_t mask, value, result;
};

#define BOTH (SL_A64_LOAD | SL_A64_STORE)

static const struct encoding memory_encodings[] = {
	{ 0xff000000, 0xd8000000, 0 },		 /* PRFM literal */
	{ 0x3b000000, 0x18000000, SL_A64_LOAD }, /* LDR literal */
	{ 0x3fa07c00, 0x08a07c00, BOTH },	 /* CAS */
	{ 0xbfa07c00, 0x08207c00, BOTH },	 /* CASP */
	{ 0x3f20fc00, 0x3820c000, SL_A64_LOAD }, /* LDAPR */
	{ 0x3f200c00, 0x38200000, BOTH },	 /* LDADD and its kin, SWP */
	{ 0xff200400, 0xf8200400, SL_A64_LOAD }, /* LDRAA, LDRAB */
	{ 0xfec00000, 0xf8800000, 0 },		 /* PRFM, PRFUM */
	{ 0x3e800000, 0x38800000, SL_A64_LOAD }, /* LDRSB, LDRSH, LDRSW */
	{ 0x3fa00c00, 0x19800000, SL_A64_LOAD }, /* LDAPURSB and its kin */
	{ 0x0a400000, 0x08400000, SL_A64_LOAD }, /* The rest of the group: bit 22 means load. */
	{ 0x0a400000, 0x08000000, SL_A64_STORE },
	{ 0xfe000000, 0xe4000000, SL_A64_STORE }, /* SVE */
	{ 0x9e000000, 0x84000000, SL_A64_LOAD },
	{ 0xfe200000, 0xe0200000, SL_A64_STORE }, /* SME */
	{ 0xfe200000, 0xe0000000, SL_A64_LOAD },
};

static const struct encoding slow_encodings[] = {
	{ 0x7fe0f800, 0x1ac00800, 12 }, /* UDIV, SDIV */
	{ 0xff20fc00, 0x1e201800, 16 }, /* FDIV */
	{ 0xff3ffc00, 0x1e21c000, 16 }, /* FSQRT */
	{ 0x1f000000, 0x1b000000, 3 },	/* Integer multiplies */
	{ 0x0e000000, 0x0e000000, 2 },	/* Other floating point and SIMD */
};

static uint32_t look_up(const struct encoding *table, size_t count, uint32_t opcode,
			uint32_t otherwise)
{
	for (size_t i = 0; i < count; i++)
		if ((opcode & table[i].mask) == table[i].value)
			return table[i].result;
	return otherwise;
}

unsigned int sl_a64_memory(uint32_t opcode)
{
	return look_up(memory_encodings, SL_COUNT(memory_encodings), opcode, 0);
}

bool sl_a64_may_fault(uint32_t opcode)
{
	bool maintains_cache = (opcode & 0xfffff000) == 0xd50b7000; /* DC and IC at EL0 */

	return maintains_cache || sl_a64_memory(opcode);
}

unsigned int sl_a64_cycles(uint32_t opcode)
{
	if (sl_a64_memory(opcode) & SL_A64_LOAD)
		return 2;
	return look_up(slow_encodings, SL_COUNT(slow_encodings), opcode, 1);
}
