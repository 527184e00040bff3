/* Reading the [ports] and [instructions] of a core's file. */
#ifndef SL_ARCH_CORE_TIMINGS_H
#define SL_ARCH_CORE_TIMINGS_H

#include "arch/core.h"

enum sl_status sl_core_read_port(const char *name, const char *value, struct sl_core *core,
				 struct sl_error *err);
/* The ports that it names must have been read. */
enum sl_status sl_core_read_timing(const char *name, const char *value, struct sl_core *core,
				   struct sl_error *err);
/* The name of a kind of instruction that has not been read, or NULL. */
const char *sl_core_missing_timing(const struct sl_core *core);

#endif
