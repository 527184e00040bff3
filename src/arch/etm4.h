/* ETMv4 and ETE: the packets of instruction trace, and the tracer's registers. */
#ifndef SL_ARCH_ETM4_H
#define SL_ARCH_ETM4_H

#include "arch/bus.h"

/*
 * A packet's first byte. Where a name stands for several, it is the lowest and the comment gives
 * the rest. IS0 is A64 or A32, IS1 is T32. A "var" has 7 bits a byte, low bits first.
 */
enum sl_etm4_header {
	SL_ETM4_EXTENSION = 0x00, /* An enum sl_etm4_extension follows. */
	SL_ETM4_TRACE_INFO = 0x01,
	SL_ETM4_TIMESTAMP = 0x02,
	SL_ETM4_TIMESTAMP_CYCLES = 0x03,
	SL_ETM4_TRACE_ON = 0x04,
	SL_ETM4_FUNCTION_RETURN = 0x05,
	SL_ETM4_EXCEPTION = 0x06,
	SL_ETM4_EXCEPTION_RETURN = 0x07, /* Not in ETE. */
	SL_ETE_INSTRUMENTATION = 0x09,
	SL_ETE_TRANSACTION_START = 0x0a,
	SL_ETE_TRANSACTION_COMMIT = 0x0b,
	SL_ETM4_CYCLES_2 = 0x0c, /* And 0d. */
	SL_ETM4_CYCLES_1 = 0x0e,
	SL_ETM4_CYCLES_UNKNOWN = 0x0f,
	SL_ETM4_CYCLES_3 = 0x10,  /* To 1f. */
	SL_ETM4_DATA_SYNC = 0x20, /* To 2c. */
	SL_ETM4_COMMIT = 0x2d,
	SL_ETM4_CANCEL_1 = 0x2e,
	SL_ETM4_CANCEL_1_MISPREDICT = 0x2f,
	SL_ETM4_MISPREDICT = 0x30,  /* To 33. */
	SL_ETM4_CANCEL_2 = 0x34,    /* To 37. */
	SL_ETM4_CANCEL_3 = 0x38,    /* To 3f. */
	SL_ETM4_CONDITIONAL = 0x40, /* To 6f. */
	SL_ETM4_IGNORE = 0x70,
	SL_ETM4_EVENT = 0x71, /* To 7f. */
	SL_ETM4_CONTEXT_SAME = 0x80,
	SL_ETM4_CONTEXT = 0x81,
	SL_ETM4_ADDRESS_CONTEXT_32_IS0 = 0x82,
	SL_ETM4_ADDRESS_CONTEXT_32_IS1 = 0x83,
	SL_ETM4_ADDRESS_CONTEXT_64_IS0 = 0x85,
	SL_ETM4_ADDRESS_CONTEXT_64_IS1 = 0x86,
	SL_ETM4_TIMESTAMP_MARKER = 0x88,
	SL_ETM4_ADDRESS_MATCH = 0x90, /* To 92: an entry of the address history. */
	SL_ETM4_ADDRESS_SHORT_IS0 = 0x95,
	SL_ETM4_ADDRESS_SHORT_IS1 = 0x96,
	SL_ETM4_ADDRESS_32_IS0 = 0x9a,
	SL_ETM4_ADDRESS_32_IS1 = 0x9b,
	SL_ETM4_ADDRESS_64_IS0 = 0x9d,
	SL_ETM4_ADDRESS_64_IS1 = 0x9e,
	SL_ETM4_Q_MATCH = 0xa0, /* To a2. */
	SL_ETM4_Q_SHORT_IS0 = 0xa5,
	SL_ETM4_Q_SHORT_IS1 = 0xa6,
	SL_ETM4_Q_32_IS0 = 0xaa,
	SL_ETM4_Q_32_IS1 = 0xab,
	SL_ETM4_Q_COUNT = 0xac,
	SL_ETM4_Q_BARE = 0xaf,
	SL_ETE_SOURCE_MATCH = 0xb0, /* To b2. */
	SL_ETE_SOURCE_SHORT_IS0 = 0xb4,
	SL_ETE_SOURCE_SHORT_IS1 = 0xb5,
	SL_ETE_SOURCE_32_IS0 = 0xb6,
	SL_ETE_SOURCE_32_IS1 = 0xb7,
	SL_ETE_SOURCE_64_IS0 = 0xb8,
	SL_ETE_SOURCE_64_IS1 = 0xb9,
	SL_ETM4_ATOM_6 = 0xc0,	 /* To d4: three or more E atoms, then an E. */
	SL_ETM4_ATOM_5 = 0xd5,	 /* To d7. */
	SL_ETM4_ATOM_2 = 0xd8,	 /* To db. */
	SL_ETM4_ATOM_4 = 0xdc,	 /* To df. */
	SL_ETM4_ATOM_6_N = 0xe0, /* To f4: three or more E atoms, then an N. */
	SL_ETM4_ATOM_5_NEEEE = 0xf5,
	SL_ETM4_ATOM_1 = 0xf6, /* And f7. */
	SL_ETM4_ATOM_3 = 0xf8, /* To ff. */
};

enum sl_etm4_extension {
	SL_ETM4_ASYNC = 0x00,
	SL_ETM4_DISCARD = 0x03,
	SL_ETM4_OVERFLOW = 0x05,
};

#define SL_ETM4_ASYNC_SIZE 12U /* Eleven zeroes, then SL_ETM4_ASYNC_END. */
#define SL_ETM4_ASYNC_END  0x80U
#define SL_ETM4_HISTORY	   3U	     /* Entries in the address history. */
#define SL_ETM4_VAR_MORE   SL_BIT(7) /* In a byte of a var: another follows. */

/* Trace Info: which vars follow the first, and the bits of INFO. */
#define SL_ETM4_INFO_HAS_INFO  SL_BIT(0)
#define SL_ETM4_INFO_HAS_KEY   SL_BIT(1)
#define SL_ETM4_INFO_HAS_SPEC  SL_BIT(2)
#define SL_ETM4_INFO_HAS_CYCT  SL_BIT(3)
#define SL_ETM4_INFO_CYCLES_ON SL_BIT(0)

/* The first byte of a context. */
#define SL_ETM4_CONTEXT_EL	   SL_BITS(1, 0)
#define SL_ETM4_CONTEXT_64_BIT	   SL_BIT(4)
#define SL_ETM4_CONTEXT_NON_SECURE SL_BIT(5)
#define SL_ETM4_CONTEXT_HAS_VMID   SL_BIT(6)
#define SL_ETM4_CONTEXT_HAS_ID	   SL_BIT(7)

/* The byte after SL_ETM4_EXCEPTION. */
#define SL_ETM4_EXCEPTION_E0	  SL_BIT(0) /* Alone: the address is where it would return to. */
#define SL_ETM4_EXCEPTION_TYPE	  SL_BITS(5, 1)
#define SL_ETM4_EXCEPTION_E1	  SL_BIT(6) /* Alone: that is also the last branch's target. */
#define SL_ETM4_EXCEPTION_MORE	  SL_BIT(7)
#define SL_ETE_TRANSACTION_FAILED 0x18U /* A type of exception. */

#define SL_ETM4_ATOM_6_FEWEST 3U /* Leading E atoms in format 6. */
#define SL_ETM4_ATOM_6_MOST   23U

struct sl_etm4_atoms {
	uint32_t bits; /* Bit 0 is the oldest; 1 is E, taken. */
	uint32_t count;
};

/* What an atom packet says. @header is SL_ETM4_ATOM_6 or above. */
static inline struct sl_etm4_atoms sl_etm4_atoms(unsigned int header)
{
	static const uint8_t four[] = { 0x0e, 0x00, 0x0a, 0x05 }, five[] = { 0x00, 0x0a, 0x15 };
	unsigned int taken = (header & 0x1f) + SL_ETM4_ATOM_6_FEWEST;

	if (header >= SL_ETM4_ATOM_3)
		return (struct sl_etm4_atoms){ header & 7, 3 };
	if (header >= SL_ETM4_ATOM_1)
		return (struct sl_etm4_atoms){ header & 1, 1 };
	if (header == SL_ETM4_ATOM_5_NEEEE)
		return (struct sl_etm4_atoms){ 0x1e, 5 };
	if (header >= SL_ETM4_ATOM_6_N)
		return (struct sl_etm4_atoms){ SL_BIT(taken) - 1, taken + 1 };
	if (header >= SL_ETM4_ATOM_4)
		return (struct sl_etm4_atoms){ four[header & 3], 4 };
	if (header >= SL_ETM4_ATOM_2)
		return (struct sl_etm4_atoms){ header & 3, 2 };
	if (header >= SL_ETM4_ATOM_5)
		return (struct sl_etm4_atoms){ five[header - SL_ETM4_ATOM_5], 5 };
	return (struct sl_etm4_atoms){ SL_BIT(taken + 1) - 1, taken + 1 };
}

/* Offsets in the tracer's 4 KiB. An array's registers are 4 bytes apart, or 8 if they are wide. */
enum sl_etm4_register {
	SL_TRCPRGCTLR = 0x004,
	SL_TRCPROCSELR = 0x008,
	SL_TRCSTATR = 0x00c,
	SL_TRCCONFIGR = 0x010,
	SL_TRCAUXCTLR = 0x018,
	SL_TRCEVENTCTL0R = 0x020,
	SL_TRCEVENTCTL1R = 0x024,
	SL_TRCRSR = 0x028,
	SL_TRCSTALLCTLR = 0x02c,
	SL_TRCTSCTLR = 0x030,
	SL_TRCSYNCPR = 0x034,
	SL_TRCCCCTLR = 0x038,
	SL_TRCBBCTLR = 0x03c,
	SL_TRCTRACEIDR = 0x040,
	SL_TRCVICTLR = 0x080,
	SL_TRCVIIECTLR = 0x084,
	SL_TRCVISSCTLR = 0x088,
	SL_TRCSEQEVR = 0x100, /* Array. */
	SL_TRCSEQRSTEVR = 0x118,
	SL_TRCSEQSTR = 0x11c,
	SL_TRCEXTINSELR = 0x120,
	SL_TRCCNTRLDVR = 0x140, /* Array. */
	SL_TRCCNTCTLR = 0x150,	/* Array. */
	SL_TRCCNTVR = 0x160,	/* Array. */
	SL_TRCIDR8 = 0x180,	/* Then 9 to 13. */
	SL_TRCIMSPEC0 = 0x1c0,
	SL_TRCIDR0 = 0x1e0,
	SL_TRCIDR1 = 0x1e4,
	SL_TRCIDR2 = 0x1e8,
	SL_TRCIDR3 = 0x1ec,
	SL_TRCIDR4 = 0x1f0,
	SL_TRCIDR5 = 0x1f4,
	SL_TRCRSCTLR = 0x200, /* Array. Selector 0 is always false, and 1 always true. */
	SL_TRCOSLAR = 0x300,
	SL_TRCOSLSR = 0x304,
	SL_TRCPDCR = 0x310,
	SL_TRCPDSR = 0x314,
	SL_TRCACVR = 0x400,  /* Wide array. */
	SL_TRCACATR = 0x480, /* Wide array. */
	SL_TRCCIDCCTLR0 = 0x680,
	SL_TRCVMIDCCTLR0 = 0x688,
};

#define SL_TRCPRGCTLR_ENABLE SL_BIT(0)
#define SL_TRCSTATR_IDLE     SL_BIT(0)
#define SL_TRCSTATR_PMSTABLE SL_BIT(1)

#define SL_TRCCONFIGR_BB      SL_BIT(3) /* Branch broadcast. */
#define SL_TRCCONFIGR_CCI     SL_BIT(4) /* Cycle counts. */
#define SL_TRCCONFIGR_CID     SL_BIT(6)
#define SL_TRCCONFIGR_VMID    SL_BIT(7)
#define SL_TRCCONFIGR_TS      SL_BIT(11)
#define SL_TRCCONFIGR_RS      SL_BIT(12) /* Return stack. */
#define SL_TRCCONFIGR_VMIDOPT SL_BIT(15)

#define SL_TRCRSR_TA	       SL_BIT(12)
#define SL_TRCSYNCPR_PERIOD    SL_BITS(4, 0) /* A sync every 2^n bytes; 0 for none. */
#define SL_TRCCCCTLR_THRESHOLD SL_BITS(11, 0)
#define SL_TRCTRACEIDR_ID      SL_BITS(6, 0)

/* Events name a resource selector, or a pair of them that must both be active. */
#define SL_ETM4_EVENT_IS_PAIR  SL_BIT(7)
#define SL_ETM4_EVENT_PAIR     SL_BITS(3, 0)
#define SL_ETM4_EVENT_SELECTOR SL_BITS(4, 0)
#define SL_ETM4_EVENT_ALWAYS   1U

#define SL_TRCVICTLR_EVENT	SL_BITS(7, 0)
#define SL_TRCVICTLR_STARTED	SL_BIT(9)
#define SL_TRCVICTLR_EXCLUDE_NS SL_BITS(22, 20) /* One bit an exception level. */
#define SL_TRCVIIECTLR_INCLUDE	SL_BITS(7, 0)	/* One bit a pair of comparators. */
#define SL_TRCVIIECTLR_EXCLUDE	SL_BITS(23, 16)
#define SL_TRCVISSCTLR_START	SL_BITS(15, 0) /* One bit a comparator. */
#define SL_TRCVISSCTLR_STOP	SL_BITS(31, 16)
#define SL_TRCACATR_EXCLUDE_NS	SL_BITS(14, 12)

#define SL_TRCCNTCTLR_COUNT	  SL_BITS(7, 0) /* These two are events. */
#define SL_TRCCNTCTLR_RELOAD	  SL_BITS(15, 8)
#define SL_TRCCNTCTLR_SELF_RELOAD SL_BIT(16)
#define SL_TRCCNTCTLR_CHAIN	  SL_BIT(17) /* It also counts the reloads of the counter below. */

#define SL_ETM4_TRANSITIONS  3U /* Between the sequencer's states. Each has two events. */
#define SL_TRCSEQEVR_FORWARD SL_BITS(7, 0)
#define SL_TRCSEQEVR_BACK    SL_BITS(15, 8)
#define SL_TRCSEQSTR_STATE   SL_BITS(1, 0)

#define SL_TRCRSCTLR_SELECT	 SL_BITS(15, 0) /* One bit a resource of the group. */
#define SL_TRCRSCTLR_GROUP	 SL_BITS(19, 16)
#define SL_TRCRSCTLR_INVERT	 SL_BIT(20)
#define SL_TRCRSCTLR_INVERT_PAIR SL_BIT(21) /* In the first of a pair. */

enum sl_etm4_resource_group {
	SL_TRCRSCTLR_COUNTERS = 2, /* Those at zero; and the sequencer, in SL_TRCRSCTLR_STATES. */
	SL_TRCRSCTLR_POINTS = 4,   /* Single address comparators. */
	SL_TRCRSCTLR_RANGES = 5,
};

#define SL_TRCRSCTLR_STATES SL_BITS(7, 4)

/* The TRCRSCTLR of a selector that is active while @counter is at zero. */
static inline uint32_t sl_etm4_select_counter(unsigned int counter)
{
	return SL_FIELD(SL_TRCRSCTLR_GROUP, SL_TRCRSCTLR_COUNTERS) | SL_BIT(counter);
}

#define SL_TRCOSLSR_LOCKED   SL_BIT(1)
#define SL_TRCOSLSR_OWN_LOCK SL_BIT(3)
#define SL_TRCOSLSR_CPU_LOCK SL_BIT(4)
#define SL_TRCPDCR_POWER_UP  SL_BIT(3)
#define SL_TRCPDSR_POWERED   SL_BIT(0)

#define SL_TRCIDR0_RES1		  SL_BIT(0)
#define SL_TRCIDR0_BB		  SL_BIT(5)
#define SL_TRCIDR0_CCI		  SL_BIT(7)
#define SL_TRCIDR0_RETSTACK	  SL_BIT(9)
#define SL_TRCIDR0_TSSIZE	  SL_BITS(28, 24) /* In bytes. */
#define SL_TRCIDR0_COMMOPT	  SL_BIT(29)	  /* Cycle counts carry no commits. */
#define SL_TRCIDR0_COMMTRANS	  SL_BIT(30)
#define SL_TRCIDR1_MINOR	  SL_BITS(7, 4)
#define SL_TRCIDR1_MAJOR	  SL_BITS(11, 8)
#define SL_TRCIDR1_RES1		  SL_BITS(15, 12)
#define SL_TRCIDR1_DESIGNER	  SL_BITS(31, 24)
#define SL_TRCIDR2_IASIZE	  SL_BITS(4, 0) /* These three in bytes. */
#define SL_TRCIDR2_CIDSIZE	  SL_BITS(9, 5)
#define SL_TRCIDR2_VMIDSIZE	  SL_BITS(14, 10)
#define SL_TRCIDR2_CCSIZE	  SL_BITS(28, 25) /* In bits, less 12. */
#define SL_TRCIDR2_WFXMODE	  SL_BIT(31)	  /* WFI and WFE are waypoints. */
#define SL_TRCIDR3_CCITMIN	  SL_BITS(11, 0)
#define SL_TRCIDR3_LEVELS_NS	  SL_BITS(22, 20)
#define SL_TRCIDR4_ADDRESS_PAIRS  SL_BITS(3, 0)
#define SL_TRCIDR4_SELECTOR_PAIRS SL_BITS(19, 16) /* Less one. */
#define SL_TRCIDR5_ID_BITS	  SL_BITS(21, 16)
#define SL_TRCIDR5_STATES	  SL_BITS(27, 25) /* Of the sequencer: none, or four. */
#define SL_TRCIDR5_COUNTERS	  SL_BITS(30, 28)

/* TRCDEVARCH, with the minor version left out. */
#define SL_TRCDEVARCH_MINOR SL_BITS(19, 16)
#define SL_TRCDEVARCH_MAJOR SL_BITS(15, 12)
#define SL_TRCDEVARCH_ETM4  0x47704a13U
#define SL_TRCDEVARCH_ETE   0x47705a13U

/* The system register (see arch/bus.h) that stands for the register at @offset. */
static inline unsigned int sl_etm4_sysreg(unsigned int offset)
{
	unsigned int n = offset / 4;

	return SL_SYSREG(2U, 1U, n >> 7, n & 15, n >> 4 & 7);
}

/* The reverse. The number of any other system register stays as it is, and is above all offsets. */
static inline unsigned int sl_etm4_offset(unsigned int sysreg)
{
	unsigned int offset = 4 * ((sysreg & 0x380) | (sysreg & 7) << 4 | (sysreg >> 3 & 15));

	return sl_etm4_sysreg(offset) == sysreg ? offset : sysreg;
}

/* Where the CPU allows trace. */
#define SL_TRFCR_EL1	 SL_SYSREG(3, 0, 1, 2, 1)
#define SL_TRFCR_USER	 SL_BIT(0)
#define SL_TRFCR_KERNEL	 SL_BIT(1)
#define SL_TRFCR_TIME	 SL_BITS(6, 5)
#define SL_TRFCR_VIRTUAL 1U /* A source of time. */

#endif
