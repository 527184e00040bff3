/* The registers and events of Qualcomm's L2 cache PMU, one to each cluster of cores. */
#ifndef SL_ARCH_L2_PMU_H
#define SL_ARCH_L2_PMU_H

#include "arch/bus.h"
#include "arch/signals.h"

#define SL_L2_PMU_NAME	    "l2cache_0"
#define SL_L2_COUNTERS	    8 /* On the board, beside the cycle counter. */
#define SL_L2_CYCLE_COUNTER 31
#define SL_L2_COLUMNS	    8

/* A CPU of the cluster writes an index to the first of these, then uses the second. */
#define SL_L2CPUSRSELR SL_SYSREG(3, 3, 15, 0, 6)
#define SL_L2CPUSRDR   SL_SYSREG(3, 3, 15, 0, 7)

enum sl_l2_index {
	SL_L2PMCR = 0x400,
	SL_L2PMCNTENCLR = 0x403,
	SL_L2PMCNTENSET = 0x404,
	SL_L2PMINTENCLR = 0x405,
	SL_L2PMINTENSET = 0x406,
	SL_L2PMOVSCLR = 0x407,
	SL_L2PMOVSSET = 0x408,
	SL_L2PMCCNTCR = 0x409,
	SL_L2PMCCNTR = 0x40a,
	SL_L2PMRESR = 0x410,
	SL_L2PMPREPARE = 0x41f, /* The board's own: as SL_PMPREPARE. */
	/* Those of counter 0. Each further counter's are a stride higher. */
	SL_L2PMXEVCNTCR = 0x420,
	SL_L2PMXEVCNTR = 0x421,
	SL_L2PMXEVFILTER = 0x423,
	SL_L2PMXEVTYPER = 0x424,
};

#define SL_L2_COUNTER_STRIDE 0x10U

#define SL_L2PMCR_ENABLE       SL_BIT(0)
#define SL_L2PMCR_RESET_EVENTS SL_BIT(1)
#define SL_L2PMCR_RESET_CYCLES SL_BIT(2)
#define SL_L2PMCR_COUNTERS     SL_BITS(15, 11)

/* A byte for each column's code. The enable bit is also the top bit of the last column's. */
#define SL_L2PMRESR_SHIFT(column) (8 * (column))
#define SL_L2PMRESR_CODE(column)  (UINT64_C(0xff) << SL_L2PMRESR_SHIFT(column))
#define SL_L2PMRESR_ENABLE	  SL_BIT64(63)

#define SL_L2_ORIGINS	       2
#define SL_L2_FILTER_ORIGINS   SL_BITS(1, 0) /* A bit for each CPU of the cluster. */
#define SL_L2_FILTER_NO_ORIGIN SL_BIT(2)
#define SL_L2_FILTER_SUB_UNITS SL_BITS(19, 17)
#define SL_L2PMXEVTYPER_COLUMN SL_BITS(2, 0)

/* An event's config is 0xP0CCG: prefix, code and group. The group is also called the column. */
#define SL_L2_CONFIG_GROUP  SL_BITS64(3, 0)
#define SL_L2_CONFIG_CODE   SL_BITS64(11, 4)
#define SL_L2_CONFIG_EVENT  SL_BITS64(11, 0)
#define SL_L2_CONFIG_REG    SL_BITS64(15, 12) /* Must be 0. */
#define SL_L2_CONFIG_PREFIX SL_BITS64(19, 16)
#define SL_L2_PREFIX_ORIGIN 5 /* Counts only for the CPU that the event was opened on. */
#define SL_L2_CYCLES	    0xfe
/* In config1, on the board only: lets clashing events take turns, as Linux always does. */
#define SL_L2_CONFIG1_ROTATE SL_BIT64(0)

extern const struct sl_pmu_event sl_l2_events[];

/* Whether two events cannot count together: they share a column, or the cycle counter. */
static inline bool sl_l2_events_clash(uint64_t a, uint64_t b)
{
	return SL_GET(SL_L2_CONFIG_GROUP, a) == SL_GET(SL_L2_CONFIG_GROUP, b);
}

/* For messages, in place: sl_warn(log, "%s", sl_l2_event_label(config).text). */
struct sl_l2_label {
	char text[48];
};

struct sl_l2_label sl_l2_event_label(uint64_t config);	  /* l2cache_0/ldrex/ */
struct sl_l2_label sl_l2_resource_label(uint64_t config); /* column 0 */

#endif
