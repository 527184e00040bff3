/*
 * The functions that one process generated, from its jitdump file and its perf map.
 *
 * A JIT reuses addresses. A function that lies on an earlier one is of the next generation, which
 * is part of its offset in the image (image.h), so the two have counts and names of their own.
 * placement.h says when each was there.
 */
#ifndef SL_IMAGE_JIT_FUNCTIONS_H
#define SL_IMAGE_JIT_FUNCTIONS_H

#include "image/address_space.h"
#include "image/jit/jitdump.h"

struct sl_jit_function {
	uint64_t offset;
	struct sl_jit_load load;
	/* For placement.c. */
	uint64_t since;
	bool retired, entered;
};

/* All zeroes has none. */
struct sl_jit_functions {
	SL_VEC(struct sl_jit_function) all; /* By offset. */
	struct sl_address_spaces spaces;
	sl_address_space latest;
	struct sl_symbols listed; /* The lines of the map, for their names. */
};

/* Reads the parts that @image has, and saves the names and the code in it. */
enum sl_status sl_jit_functions_read(struct sl_jit_functions *functions, struct sl_image *image,
				     struct sl_error *err);
/* The last function at @address that is earlier than @later, which may be NULL; or NULL. */
struct sl_jit_function *sl_jit_function_at(const struct sl_jit_functions *functions,
					   uint64_t address, const struct sl_jit_function *later);
void sl_jit_functions_free(struct sl_jit_functions *functions);

#endif
