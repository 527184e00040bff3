/* The system registers of Arm's Branch Record Buffer Extension, which is part of a core's PMU. */
#ifndef SL_ARCH_BRBE_H
#define SL_ARCH_BRBE_H

#include "arch/bus.h"

#define SL_BRBE_FEWEST_RECORDS 8U
#define SL_BRBE_MOST_RECORDS   64U
#define SL_BRBE_BANK	       32U /* Records that can be read without choosing another bank. */

#define SL_BRBCR   SL_SYSREG(2, 1, 9, 0, 0)
#define SL_BRBFCR  SL_SYSREG(2, 1, 9, 0, 1)
#define SL_BRBIDR0 SL_SYSREG(2, 1, 9, 2, 0)
/* Of record @n in the bank, newest first. Each half of a bank has its own column of numbers. */
#define SL_BRBINF(n) SL_SYSREG(2, 1, 8, (n) % 16, (n) / 16 * 4)
#define SL_BRBSRC(n) (SL_BRBINF(n) + 1)
#define SL_BRBTGT(n) (SL_BRBINF(n) + 2)
#define SL_BRB_IALL  SL_SYSREG(1, 1, 7, 2, 4) /* An instruction, which the bus takes as a write. */

#define SL_BRBCR_EL0		SL_BIT64(0)
#define SL_BRBCR_EL1		SL_BIT64(1)
#define SL_BRBCR_CYCLES		SL_BIT64(3)
#define SL_BRBCR_MISPREDICTIONS SL_BIT64(4)
#define SL_BRBCR_FREEZE		SL_BIT64(8) /* It pauses when an event counter overflows. */

#define SL_BRBFCR_PAUSED	SL_BIT64(7)
#define SL_BRBFCR_INVERT	SL_BIT64(16)
#define SL_BRBFCR_DIRECT	SL_BIT64(17)
#define SL_BRBFCR_INDIRECT	SL_BIT64(18)
#define SL_BRBFCR_RETURN	SL_BIT64(19)
#define SL_BRBFCR_INDIRECT_CALL SL_BIT64(20)
#define SL_BRBFCR_DIRECT_CALL	SL_BIT64(21)
#define SL_BRBFCR_CONDITIONAL	SL_BIT64(22)
#define SL_BRBFCR_TYPES		SL_BITS64(22, 17)
#define SL_BRBFCR_BANK		SL_BITS64(29, 28)

#define SL_BRBIDR0_RECORDS	 SL_BITS64(7, 0)
#define SL_BRBIDR0_CYCLES	 SL_BITS64(15, 12)
#define SL_BRBIDR0_20_BIT_CYCLES 5U

#define SL_BRBINF_VALID		 SL_BITS64(1, 0) /* Its target, and its source. */
#define SL_BRBINF_MISPREDICTED	 SL_BIT64(5)
#define SL_BRBINF_EL		 SL_BITS64(7, 6) /* Of its target. */
#define SL_BRBINF_TYPE		 SL_BITS64(13, 8)
#define SL_BRBINF_MANTISSA	 SL_BITS64(39, 32)
#define SL_BRBINF_EXPONENT	 SL_BITS64(45, 40)
#define SL_BRBINF_CYCLES_UNKNOWN SL_BIT64(46)

/* In SL_BRBINF_TYPE. The others are exceptions and their returns. */
enum sl_brbe_type {
	SL_BRBE_DIRECT = 0,
	SL_BRBE_INDIRECT = 1,
	SL_BRBE_DIRECT_CALL = 2,
	SL_BRBE_INDIRECT_CALL = 3,
	SL_BRBE_RETURN = 5,
	SL_BRBE_CONDITIONAL = 8,
	SL_BRBE_TYPES
};

/* The bit of BRBFCR that selects branches of @type, or 0. */
static inline uint64_t sl_brbe_filter_of(uint64_t type)
{
	static const uint64_t filters[SL_BRBE_TYPES] = {
		[SL_BRBE_DIRECT] = SL_BRBFCR_DIRECT,
		[SL_BRBE_INDIRECT] = SL_BRBFCR_INDIRECT,
		[SL_BRBE_DIRECT_CALL] = SL_BRBFCR_DIRECT_CALL,
		[SL_BRBE_INDIRECT_CALL] = SL_BRBFCR_INDIRECT_CALL,
		[SL_BRBE_RETURN] = SL_BRBFCR_RETURN,
		[SL_BRBE_CONDITIONAL] = SL_BRBFCR_CONDITIONAL,
	};

	return type < SL_BRBE_TYPES ? filters[type] : 0;
}

/* The cycles since the record before are a floating-point number, with a hidden leading one. */
static inline uint64_t sl_brbe_pack_cycles(uint64_t cycles)
{
	unsigned int exponent;

	if (cycles >= SL_BIT64(20))
		return SL_BRBINF_EXPONENT | SL_BRBINF_MANTISSA;
	exponent = cycles < 256 ? 0 : 56U - (unsigned int)__builtin_clzll(cycles);
	return SL_FIELD(SL_BRBINF_EXPONENT, exponent) |
	       SL_FIELD(SL_BRBINF_MANTISSA, exponent ? cycles >> (exponent - 1) : cycles);
}

/* 0 if they are unknown, and UINT32_MAX if there were too many. */
static inline uint64_t sl_brbe_cycles(uint64_t info)
{
	const uint64_t exponent = SL_GET(SL_BRBINF_EXPONENT, info);
	const uint64_t mantissa = SL_GET(SL_BRBINF_MANTISSA, info);

	if (info & SL_BRBINF_CYCLES_UNKNOWN)
		return 0;
	if (exponent > 20)
		return UINT32_MAX;
	return exponent ? (256 + mantissa) << (exponent - 1) : mantissa;
}

#endif
