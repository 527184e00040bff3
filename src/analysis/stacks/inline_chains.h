/*
 * The inlined functions around each place in an image, as a numbered chain of entries in the
 * function table. Debug information is asked about a place only once.
 */
#ifndef SL_ANALYSIS_STACKS_INLINE_CHAINS_H
#define SL_ANALYSIS_STACKS_INLINE_CHAINS_H

#include "analysis/input/functions.h"

#define SL_EMPTY_CHAIN 0

struct sl_inline_chain {
	uint32_t outer;	   /* The chain without its innermost entry. */
	uint32_t function; /* That entry. */
};

/* Set the first three fields, and leave the rest zero. */
struct sl_inline_chains {
	struct sl_functions *functions;
	bool with_inlined;
	bool with_lines; /* Each function, also the real one, is followed by its source line. */

	SL_VEC(struct sl_inline_chain) all; /* By number. */
	SL_VEC(struct sl_map) by_place;	    /* For each image, by offset. */
	SL_VEC(uint8_t) described;	    /* For each function. */
	struct sl_map by_entries, by_source, scanned;
	bool failed; /* Memory ran out. */
};

/* Whether debug information covers @function, as it is in @image. If not, its chains are empty. */
bool sl_inline_chains_cover(struct sl_inline_chains *chains, struct sl_image *image,
			    uint32_t function);
/* Whether any of the A64 instructions in @size bytes has a chain. */
bool sl_inline_chains_in(struct sl_inline_chains *chains, struct sl_image *image, uint64_t offset,
			 uint64_t size);
/*
 * The chain at @offset. *@count says how many A64 instructions from there on are of interest, and
 * becomes the number of those that have this chain: at least one.
 */
uint32_t sl_inline_chain_at(struct sl_inline_chains *chains, struct sl_image *image,
			    uint64_t offset, uint32_t *count);
void sl_inline_chains_free(struct sl_inline_chains *chains);

#endif
