#include "analysis/queries/blame.h"

#include "analysis/source/frames.h"
#include "image/source.h"

const struct sl_diff_row *sl_blame_self(const struct sl_event_diff *event)
{
	const struct sl_diff_row *worst = NULL;

	SL_VEC_EACH(row, &event->functions.all)
		if (row->self[SL_AFTER] > row->self[SL_BEFORE] &&
		    (!worst || sl_change_size(row->self) > sl_change_size(worst->self)))
			worst = row;
	return worst;
}

/* A distribution's libraries are built with relative paths, so those are not taken for the user's.
 */
static bool is_users(const struct sl_function *function)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const char *file = function->source.file;

	if (function->symbol) {
		const size_t depth =
			sl_image_frames(function->image, function->symbol->offset, frames);

		file = depth ? frames[depth - 1].at.file : NULL;
	}
	return file && file[0] == '/' && !sl_is_library_source(file);
}

const struct sl_diff_row *sl_blame_caller(const struct sl_event_diff *event)
{
	const struct sl_diff_row *inner = NULL;

	if (!event->sides[SL_BEFORE]->has_totals || !event->sides[SL_AFTER]->stacks)
		return NULL;
	SL_VEC_EACH(row, &event->functions.all)
		if (row->total[SL_AFTER] > row->total[SL_BEFORE] &&
		    sl_change_size(row->total) > sl_change_size(event->count) / 2 &&
		    (!inner || row->total[SL_AFTER] < inner->total[SL_AFTER] ||
		     (row->total[SL_AFTER] == inner->total[SL_AFTER] &&
		      row->self[SL_AFTER] > inner->self[SL_AFTER])) &&
		    is_users(row->about->function))
			inner = row;
	return inner;
}
