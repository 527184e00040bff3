/*
 * Finds the image and the variable that hold an address. Where an image's code is mapped says where
 * its data is, so this needs no records of the mappings of data.
 */
#ifndef SL_ANALYSIS_MEMORY_GLOBALS_H
#define SL_ANALYSIS_MEMORY_GLOBALS_H

#include "analysis/memory/layout.h"
#include "image/variables.h"

/* All zeroes is an empty one. */
struct sl_globals {
	SL_VEC(struct sl_image_globals) by_image;
};

struct sl_global {
	struct sl_image *image;		    /* NULL if the address is in none. */
	const struct sl_variable *variable; /* NULL if it is in none of those. */
	uint64_t bias;			    /* What loading added to the linker's addresses. */
};

/* Cuts @validity down, whatever it finds. */
enum sl_status sl_globals_find(struct sl_globals *globals, const struct sl_system *system,
			       const struct sl_process *process, uint64_t time, uint64_t address,
			       struct sl_global *found, struct sl_validity *validity,
			       struct sl_error *err);
void sl_globals_free(struct sl_globals *globals);

#endif
