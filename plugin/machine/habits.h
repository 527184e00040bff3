/* Where stock Linux breaks a rule, and the run does not fail for it. */
#ifndef SL_PLUGIN_MACHINE_HABITS_H
#define SL_PLUGIN_MACHINE_HABITS_H

#include "soc/soc.h"

bool is_habit(const struct sl_bus_access *breach);

#endif
