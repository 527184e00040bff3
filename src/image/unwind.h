/* Finding a sample's callers from a copy of its registers and stack, by DWARF call frames. */
#ifndef SL_IMAGE_UNWIND_H
#define SL_IMAGE_UNWIND_H

#include "arch/registers.h"
#include "image/system.h"

/* It keeps the rules that it has looked up, so use it with one set of images. */
struct sl_unwinder;

enum sl_status sl_unwinder_new(const struct sl_register_set *set, struct sl_unwinder **unwinder,
			       struct sl_error *err);
/* Accepts NULL. */
void sl_unwinder_free(struct sl_unwinder *unwinder);
/*
 * Stores the program counter and then return addresses, and returns how many. It stops where the
 * copy, the images or their call frames give out, and then sets *@cut_short.
 */
size_t sl_unwind(struct sl_unwinder *unwinder, const struct sl_system *system,
		 const struct sl_version *version, const struct sl_stack_copy *stack,
		 uint64_t *frames, size_t capacity, bool *cut_short);
/*
 * The link register, if at @offset in @image it holds a return address that following the frame
 * pointer misses; else 0. That is so in a leaf, and in any function's prologue and epilogue.
 */
uint64_t sl_unwind_leaf_caller(struct sl_unwinder *unwinder, struct sl_image *image,
			       uint64_t offset, const struct sl_stack_copy *stack);

#endif
