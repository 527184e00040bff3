/*
 * Puts the functions that JIT compilers list into the address spaces of a recorded system.
 *
 * It works on the side-band records that are yet to be settled. Where those hold the code, as a
 * virtual board's patches do, each patch is given to a function: the next one at an address begins
 * when the code there changes. Otherwise records are added for the functions themselves, at their
 * own times if the capture has that clock, and else all at once, which leaves the last on top.
 */
#ifndef SL_IMAGE_JIT_PLACEMENT_H
#define SL_IMAGE_JIT_PLACEMENT_H

#include "image/jit/functions.h"
#include "image/locate.h"
#include "image/system.h"

/* One process. A capture's reader may set the fields after the key. */
struct sl_jit {
	uint64_t pid;
	struct sl_jit_file map, dump;
	bool dump_is_unsealed; /* Its path is not from the user's own recorder. */
	bool has_clock; /* Adding .clock_offset to CLOCK_MONOTONIC gives the capture's time. */
	int64_t clock_offset;

	struct sl_image *image; /* NULL until its files are read. */
	struct sl_jit_functions functions;
	struct sl_jit *parent; /* Whose code it has, from a fork. */
	uint64_t mapped_at;    /* When its latest program first had code with no file. */
	bool is_mapped, is_patched, is_placed;
	sl_address_space patches; /* In .functions.spaces. */
};

/* All zeroes is an empty set. */
struct sl_jits {
	struct sl_map by_pid;
	bool monotonic; /* The capture's clock is CLOCK_MONOTONIC. */
	/* May be set, to give an image the parts that come with the capture. False without memory.
	 */
	bool (*supply)(void *context, struct sl_image *image);
	void *context;
};

/* Finds the process, or adds it. NULL when memory runs out. */
struct sl_jit *sl_jits_get(struct sl_jits *jits, int32_t pid);
/* Call it before each sl_system_settle(), with the same time. */
enum sl_status sl_jits_place(struct sl_jits *jits, struct sl_system *system, uint64_t until,
			     struct sl_error *err);
void sl_jits_free(struct sl_jits *jits);

#endif
