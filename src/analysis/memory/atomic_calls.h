/*
 * Compilers for AArch64 make each atomic operation a call of a small helper, unless they know that
 * the core has LSE. SPE's samples then fall in the helper, and have no stacks to say who called it.
 * But helpers are private to their image and are only called directly, so its code shows who can.
 */
#ifndef SL_ANALYSIS_MEMORY_ATOMIC_CALLS_H
#define SL_ANALYSIS_MEMORY_ATOMIC_CALLS_H

#include "analysis/input/functions.h"

struct sl_atomic_call {
	uint64_t offset; /* In the helper's image. */
	uint32_t function;
};

typedef SL_VEC(struct sl_atomic_call) sl_atomic_calls;

bool sl_is_atomic_helper(const struct sl_function *function);
/* Adds every call of the function with the number @helper, and every jump to it. */
enum sl_status sl_atomic_calls_find(struct sl_functions *functions, uint32_t helper,
				    sl_atomic_calls *calls, struct sl_error *err);

#endif
