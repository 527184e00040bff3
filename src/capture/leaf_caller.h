/* Puts back the caller that a frame-pointer chain lacks, from the link register in the sample. */
#ifndef SL_CAPTURE_LEAF_CALLER_H
#define SL_CAPTURE_LEAF_CALLER_H

#include "arch/sample.h"
#include "image/unwind.h"

/* Whether @sample has both the link register and a chain with user frames. @set may be NULL. */
static inline bool sl_may_lack_leaf_caller(const struct sl_sample *sample,
					   const struct sl_register_set *set)
{
	return set && sample->stack.register_mask & set->link &&
	       sample->fields & PERF_SAMPLE_CALLCHAIN && sample->depth > sample->kernel_depth;
}

/*
 * The first user frame of such a sample is at @offset in @image. @frames is the sample's own array,
 * with room for one more.
 */
void sl_add_leaf_caller(struct sl_unwinder *unwinder, struct sl_image *image, uint64_t offset,
			struct sl_sample *sample, uint64_t *frames);

#endif
