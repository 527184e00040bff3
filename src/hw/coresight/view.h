/* A tracer's ViewInst function: which instructions it traces. */
#ifndef SL_HW_CORESIGHT_VIEW_H
#define SL_HW_CORESIGHT_VIEW_H

#include "arch/run.h"
#include "hw/coresight/resources.h"

#define SL_VIEW_COMPARATORS 8U

/* In the registers' terms. Sets of exception levels have one bit a level. */
struct sl_view {
	uint64_t addresses[SL_VIEW_COMPARATORS];
	unsigned int ignored_levels[SL_VIEW_COMPARATORS];
	unsigned int include, exclude; /* Pairs of comparators; a range holds both its ends. */
	unsigned int start, stop;      /* Single comparators. */
	unsigned int excluded_levels;
	bool started;
};

static inline bool sl_view_is_everything(const struct sl_view *view)
{
	return view->started && !(view->include | view->exclude | view->stop);
}

/*
 * The index of the first instruction of @block that is in view, or its length if none is. The
 * block's start and stop points take effect.
 */
unsigned int sl_view_block(struct sl_view *view, const struct sl_block *block, unsigned int level);
/* Those of the @chosen comparators that match an instruction of @block. */
struct sl_matches sl_view_matches(const struct sl_view *view, struct sl_matches chosen,
				  const struct sl_block *block, unsigned int level);

#endif
