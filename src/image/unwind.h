/* Finding a sample's callers from a copy of its registers and stack, by DWARF call frames. */
#ifndef SL_IMAGE_UNWIND_H
#define SL_IMAGE_UNWIND_H

#include "arch/registers.h"
#include "image/system.h"

/* A copy of a thread's registers and stack. */
struct sl_stack_copy {
	uint64_t register_mask; /* By perf's numbers. 0 if the sample has no copy. */
	const uint8_t *registers;
	const uint8_t *bytes; /* From the stack pointer up. */
	uint64_t size;
};

struct sl_unwinder;

/* Both are borrowed. */
enum sl_status sl_unwinder_new(const struct sl_system *system, const struct sl_register_set *set,
			       struct sl_unwinder **unwinder, struct sl_error *err);
/* Accepts NULL. */
void sl_unwinder_free(struct sl_unwinder *unwinder);
/*
 * Stores the program counter and then return addresses, and returns how many. It stops where the
 * copy, the images or their call frames give out.
 */
size_t sl_unwind(struct sl_unwinder *unwinder, const struct sl_version *version,
		 const struct sl_stack_copy *stack, uint64_t *frames, size_t capacity);

#endif
