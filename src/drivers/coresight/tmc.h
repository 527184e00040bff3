/* What the drivers for the TMC's three forms share. The device must be unlocked for all of it. */
#ifndef SL_DRIVERS_CORESIGHT_TMC_H
#define SL_DRIVERS_CORESIGHT_TMC_H

#include "drivers/coresight/sink.h"

/* Claims it, once it is ready to be programmed. */
bool sl_tmc_take(struct sl_cs_device *tmc);
/* The last steps of enabling it as a sink. */
void sl_tmc_start(const struct sl_cs_device *tmc);
/* Returns whether its contents can be read. If not, it notes the trouble. */
bool sl_tmc_stop(struct sl_cs_device *tmc);
/* Unlike the rest, this one unlocks and locks for itself. */
void sl_tmc_disable(struct sl_cs_device *tmc);

#endif
