/*
 * Strobing: a tracer's own counters open and close its windows. Linux offers that as "autofdo", a
 * named configuration of the cs_etm PMU.
 */
#ifndef SL_ARCH_STROBE_H
#define SL_ARCH_STROBE_H

#include "base/bits.h"

#define SL_STROBE_NAME	   "autofdo"
#define SL_STROBE_ID	   0xa7c3ddddU	     /* The term "configid": the hash of that name. */
#define SL_CS_CONFIGID	   SL_BITS64(63, 32) /* Where config2 has that term. */
#define SL_STROBE_PRESETS  9U
#define SL_STROBE_COUNTERS 2U

/* What the counters reload. Each counts one more, so one window in @period + 1 is traced. */
struct sl_strobe {
	unsigned int window; /* In cycles. */
	unsigned int period; /* In windows. */
};

/* @preset is at most SL_STROBE_PRESETS. 0 has the parameters that Linux starts with. */
static inline struct sl_strobe sl_strobe_preset(unsigned int preset)
{
	static const uint16_t periods[] = { 10000, 2, 4, 8, 16, 64, 128, 512, 1024, 4096 };

	return (struct sl_strobe){ 5000, periods[preset] };
}

#endif
