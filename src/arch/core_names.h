/* How outputs name the cores that were modelled: "neoverse-n1", or "cortex-a72+cortex-a53". */
#ifndef SL_ARCH_CORE_NAMES_H
#define SL_ARCH_CORE_NAMES_H

#include "base/buffer.h"

#define SL_MAX_CORE_NAMES 200 /* In bytes. No more names are added to a text this long. */

/* Adds to @names those of @more that it lacks. Both have the form above. */
void sl_core_names_add(struct sl_buffer *names, const char *more);

#endif
