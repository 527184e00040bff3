/* The unit that makes SPE's records: its system registers, and its node in a device tree. */
#ifndef SL_ARCH_SPE_UNIT_H
#define SL_ARCH_SPE_UNIT_H

#include "arch/bus.h"
#include "arch/spe.h"

#define SL_SPE_PMU "arm_spe" /* Linux adds a number. */

#define SL_SPE_REGISTER(crm, op2) SL_SYSREG(3, 0, 9, crm, op2)

enum sl_spe_register {
	SL_PMSCR = SL_SPE_REGISTER(9, 0),
	SL_PMSNEVFR = SL_SPE_REGISTER(9, 1),
	SL_PMSICR = SL_SPE_REGISTER(9, 2),
	SL_PMSIRR = SL_SPE_REGISTER(9, 3),
	SL_PMSFCR = SL_SPE_REGISTER(9, 4),
	SL_PMSEVFR = SL_SPE_REGISTER(9, 5),
	SL_PMSLATFR = SL_SPE_REGISTER(9, 6),
	SL_PMSIDR = SL_SPE_REGISTER(9, 7),
	SL_PMBLIMITR = SL_SPE_REGISTER(10, 0),
	SL_PMBPTR = SL_SPE_REGISTER(10, 1),
	SL_PMBSR = SL_SPE_REGISTER(10, 3),
	SL_PMBIDR = SL_SPE_REGISTER(10, 7),
};

#define SL_PMSCR_EL0		SL_BIT64(0)
#define SL_PMSCR_EL1		SL_BIT64(1)
#define SL_PMSCR_CONTEXT	SL_BIT64(3)
#define SL_PMSCR_PHYSICAL	SL_BIT64(4)
#define SL_PMSCR_TIMESTAMP	SL_BIT64(5)
#define SL_PMSCR_PHYSICAL_TIMER SL_BIT64(6)

#define SL_PMSICR_COUNT SL_BITS64(31, 0)
#define SL_PMSICR_EXTRA SL_BITS64(63, 56)

#define SL_PMSIRR_JITTER   SL_BIT64(0)
#define SL_PMSIRR_INTERVAL SL_BITS64(31, 8) /* In place, it counts operations. */

#define SL_PMSFCR_EVENTS    SL_BIT64(0)
#define SL_PMSFCR_TYPE	    SL_BIT64(1)
#define SL_PMSFCR_LATENCY   SL_BIT64(2)
#define SL_PMSFCR_NO_EVENTS SL_BIT64(3)
#define SL_PMSFCR_BRANCH    SL_BIT64(16)
#define SL_PMSFCR_LOAD	    SL_BIT64(17)
#define SL_PMSFCR_STORE	    SL_BIT64(18)

#define SL_PMSLATFR_LEAST SL_BITS64(15, 0)

#define SL_PMSIDR_FILTERS	  SL_BITS64(2, 0) /* As in PMSFCR. */
#define SL_PMSIDR_INSTRUCTIONS	  SL_BIT64(3)	  /* It picks those, and not parts of them. */
#define SL_PMSIDR_SOURCE	  SL_BIT64(4)
#define SL_PMSIDR_CENTRED_JITTER  SL_BIT64(5) /* ERnd: jitter leaves the mean interval alone. */
#define SL_PMSIDR_NO_EVENTS	  SL_BIT64(6)
#define SL_PMSIDR_LARGEST_RECORD  SL_BITS64(15, 12) /* As a power of two. */
#define SL_PMSIDR_COUNTERS	  SL_BITS64(19, 16)
#define SL_PMSIDR_16_BIT_COUNTERS 3U

#define SL_PMBLIMITR_ENABLE SL_BIT64(0)
#define SL_PMBLIMITR_LIMIT  SL_BITS64(63, 12)

#define SL_PMBSR_FULL	   SL_BIT64(0)
#define SL_PMBSR_COLLISION SL_BIT64(16)
#define SL_PMBSR_SERVICE   SL_BIT64(17)
#define SL_PMBSR_ABORT	   SL_BIT64(18)
#define SL_PMBSR_DATA_LOST SL_BIT64(19)

#define SL_PMBIDR_ALIGNMENT SL_BITS64(3, 0) /* As a power of two. */

#define SL_SPE_SHORTEST_PERIOD 256U
#define SL_SPE_JITTER	       256U /* It delays a pick by fewer operations than this. */

struct sl_platform;

#define SL_SPE_BINDING "arm,statistical-profiling-extension-v1"

/* The interrupt that each CPU's unit has, or 0 if the board has none. */
unsigned int sl_spe_interrupt(const struct sl_platform *platform);

#define SL_SPE_ENCODED_SIZE 64U

/* Pads @record to that size, as cores do. It has a target or addresses of data, but not both. */
void sl_spe_encode(const struct sl_spe_record *record, uint8_t bytes[SL_SPE_ENCODED_SIZE]);

#endif
