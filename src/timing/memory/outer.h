/*
 * A cache or TLB beyond level 1. It is large, so each line is one word, and each set is kept in
 * order of use.
 *
 * A real one is indexed by physical address, and a kernel scatters a program's pages. So here the
 * set depends on a hash of the page, and strides of whole pages do not all meet in one set.
 */
#ifndef SL_TIMING_MEMORY_OUTER_H
#define SL_TIMING_MEMORY_OUTER_H

#include "arch/geometry.h"

struct sl_outer {
	uint64_t *words;
	uint64_t line_mask;
	uint64_t scatter; /* What a page's number is multiplied by; 0 in a TLB. */
	uint32_t line_shift, sets, ways;
};

struct sl_outer_outcome {
	bool missed;
	uint64_t written_back; /* A place in the dirty line that made room, or 0. */
};

enum sl_line_state {
	SL_LINE_ABSENT,
	SL_LINE_CLEAN,
	SL_LINE_DIRTY
};

/* False if there is no memory. Release it either way. */
bool sl_outer_init(struct sl_outer *cache, const struct sl_cache_geometry *geometry);
void sl_outer_release(struct sl_outer *cache);

/* Uses the line, bringing it in if need be. */
struct sl_outer_outcome sl_outer_touch(struct sl_outer *cache, uint64_t place, bool dirties);
/* Cleans the line, or removes it. Returns what it was. */
enum sl_line_state sl_outer_snoop(struct sl_outer *cache, uint64_t place, bool removes);

#endif
