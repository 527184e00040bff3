#include "arch/a64_mix.h"

static uint64_t of_vector(uint32_t opcode)
{
	if ((opcode & 0xff3e0c00) == 0x4e280800 || /* AES */
	    (opcode & 0xff208c00) == 0x5e000000 || /* SHA, with three registers */
	    (opcode & 0xff3e0c00) == 0x5e280800 || /* SHA, with two */
	    (opcode & 0xbfe0fc00) == 0x0ee0e000 || /* PMULL of 64 bits */
	    (opcode & 0xff000000) == 0xce000000)   /* SHA-512, SHA-3, SM3, SM4 */
		return SL_SIGNAL_BIT(CRYPTO);
	return (opcode & 0x50000000) == 0x10000000 ? SL_SIGNAL_BIT(FLOAT) : SL_SIGNAL_BIT(SIMD);
}

static uint64_t of_memory(uint32_t opcode)
{
	if ((opcode & 0x3f800000) != 0x08000000 ||
	    (opcode & 0x80200000) == 0x00200000) /* CASP shares their encoding. */
		return 0;
	return opcode & SL_BIT(22) ? SL_SIGNAL_BIT(LOAD_EXCLUSIVE) : SL_SIGNAL_BIT(STORE_EXCLUSIVE);
}

static uint64_t of_system(uint32_t opcode)
{
	switch (opcode & 0xfffff0ff) {
	case 0xd503305f:
		return SL_SIGNAL_BIT(CLEAR_EXCLUSIVE);
	case 0xd503309f:
		return SL_SIGNAL_BIT(DSB) | SL_SIGNAL_BIT(BARRIER);
	case 0xd50330bf:
		return SL_SIGNAL_BIT(DMB) | SL_SIGNAL_BIT(BARRIER);
	case 0xd50330df:
		return SL_SIGNAL_BIT(ISB);
	default:
		return 0;
	}
}

/* Bits 25 to 28 are the first step in decoding any instruction. */
uint64_t sl_a64_signals(uint32_t opcode)
{
	switch (opcode >> 25 & 15) {
	case 2:
		return SL_SIGNAL_BIT(SVE);
	case 4:
		return of_memory(opcode);
	case 5:
	case 8:
	case 9:
	case 13:
		return SL_SIGNAL_BIT(INTEGER);
	case 7:
	case 15:
		return of_vector(opcode);
	case 10:
		return of_system(opcode);
	default:
		return 0;
	}
}
