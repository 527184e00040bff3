#include "capture/leaf_caller.h"

void sl_add_leaf_caller(struct sl_unwinder *unwinder, struct sl_image *image, uint64_t offset,
			struct sl_sample *sample, uint64_t *frames)
{
	const uint64_t caller = sl_unwind_leaf_caller(unwinder, image, offset, &sample->stack);
	const uint32_t at = sample->kernel_depth + 1;

	if (!caller)
		return;
	/* Also if it equals the next frame, as it does in a function that recurses. */
	memmove(frames + at + 1, frames + at, (sample->depth - at) * sizeof(*frames));
	frames[at] = caller;
	sample->depth++;
}
