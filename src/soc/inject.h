/* Injecting faults into the devices on a bus. */
#ifndef SL_SOC_INJECT_H
#define SL_SOC_INJECT_H

#include "soc/interconnect.h"

/* See sl_soc_inject(). */
enum sl_status sl_inject_faults(struct sl_interconnect *bus, const char *faults,
				struct sl_error *err);

#endif
