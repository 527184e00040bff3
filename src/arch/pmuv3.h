/* The registers and events of Arm's PMUv3, the counters in each core. */
#ifndef SL_ARCH_PMUV3_H
#define SL_ARCH_PMUV3_H

#include "arch/bus.h"
#include "arch/signals.h"

#define SL_PMUV3_COUNTERS 6 /* On the board, beside the cycle counter. */
/* The cycle counter's number, and its bit in the SET and CLR registers. */
#define SL_PMUV3_CYCLE_COUNTER 31

#define SL_PMCR	       SL_SYSREG(3, 3, 9, 12, 0)
#define SL_PMCNTENSET  SL_SYSREG(3, 3, 9, 12, 1)
#define SL_PMCNTENCLR  SL_SYSREG(3, 3, 9, 12, 2)
#define SL_PMOVSCLR    SL_SYSREG(3, 3, 9, 12, 3)
#define SL_PMSWINC     SL_SYSREG(3, 3, 9, 12, 4)
#define SL_PMSELR      SL_SYSREG(3, 3, 9, 12, 5)
#define SL_PMCEID0     SL_SYSREG(3, 3, 9, 12, 6)
#define SL_PMCEID1     SL_SYSREG(3, 3, 9, 12, 7)
#define SL_PMCCNTR     SL_SYSREG(3, 3, 9, 13, 0)
#define SL_PMXEVTYPER  SL_SYSREG(3, 3, 9, 13, 1)
#define SL_PMXEVCNTR   SL_SYSREG(3, 3, 9, 13, 2)
#define SL_PMINTENSET  SL_SYSREG(3, 0, 9, 14, 1)
#define SL_PMINTENCLR  SL_SYSREG(3, 0, 9, 14, 2)
#define SL_PMOVSSET    SL_SYSREG(3, 3, 9, 14, 3)
#define SL_PMEVCNTR(n) (SL_SYSREG(3, 3, 14, 8, 0) + (n))
/* That of the cycle counter is PMCCFILTR. */
#define SL_PMEVTYPER(n) (SL_SYSREG(3, 3, 14, 12, 0) + (n))
/*
 * The board's own. Writing an event's number starts the models behind it, so that they are fed
 * from the program's first instruction however late the event gets a counter.
 */
#define SL_PMPREPARE SL_SYSREG(3, 0, 15, 9, 0)
/*
 * The board's own too: it keeps a 64-bit total of each event that has been selected, which needs no
 * counter. The first takes a PMEVTYPER, and the second then gives that total.
 */
#define SL_PMTOTALSEL SL_SYSREG(3, 0, 15, 9, 1)
#define SL_PMTOTAL    SL_SYSREG(3, 0, 15, 9, 2)

#define SL_PMCR_ENABLE	     SL_BIT(0)
#define SL_PMCR_RESET_EVENTS SL_BIT(1)
#define SL_PMCR_RESET_CYCLES SL_BIT(2)
#define SL_PMCR_LONG_CYCLES  SL_BIT(6) /* The cycle counter overflows at 64 bits, not 32. */
#define SL_PMCR_COUNTERS     SL_BITS(15, 11)

#define SL_PMSELR_COUNTER SL_BITS(4, 0)

#define SL_PMEVTYPER_EVENT    SL_BITS(15, 0)
#define SL_PMEVTYPER_WITH_EL2 SL_BIT(27)
#define SL_PMEVTYPER_SKIP_EL0 SL_BIT(30)
#define SL_PMEVTYPER_SKIP_EL1 SL_BIT(31)

/* The events that do more than count a signal. */
enum {
	SL_PMUV3_SW_INCR = 0x00,
	SL_PMUV3_CPU_CYCLES = 0x11,
	SL_PMUV3_CHAIN = 0x1e, /* An odd counter counts the overflows of the one below it. */
};

/* The events that the board implements. */
extern const struct sl_pmu_event sl_pmuv3_events[];
/* Those that only Arm's metrics name, and only real cores count. */
extern const struct sl_pmu_event sl_pmuv3_silicon_events[];

/* The event behind perf's generic one, of PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE; or NULL. */
const struct sl_pmu_event *sl_pmuv3_generic_event(uint32_t type, uint64_t config);

#endif
