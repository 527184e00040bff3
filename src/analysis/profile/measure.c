#include "analysis/profile/measure.h"

/* Makes the share exist. NULL when memory runs out. */
static inline struct sl_share *share_of(struct sl_measure *measure, enum sl_grouping by,
					size_t index)
{
	return sl_vec_extend(&measure->by[by], index + 1) ? &measure->by[by].items[index] : NULL;
}

bool sl_measure_add(struct sl_measure *measure, enum sl_grouping by, size_t index,
		    struct sl_cost cost)
{
	struct sl_share *share = share_of(measure, by, index);

	if (share)
		sl_cost_add(&share->self, cost);
	return share;
}

/* @sample is its number, from 1. Returns the share, or NULL when memory runs out. */
static inline struct sl_share *add_to_total(struct sl_measure *measure, enum sl_grouping by,
					    size_t index, uint64_t sample, uint64_t weight)
{
	struct sl_share *share = share_of(measure, by, index);

	if (share && share->last_sample != sample) {
		share->total = sl_weight_sum(share->total, weight);
		share->last_sample = sample;
	}
	return share;
}

static inline bool add_to_both(struct sl_measure *measure, enum sl_grouping by, size_t index,
			       uint64_t sample, const struct sl_item *item)
{
	struct sl_share *share = add_to_total(measure, by, index, sample, item->weight);

	if (share) {
		sl_cost_add(&share->self, (struct sl_cost){ item->weight, 1 });
		share->repeated += item->sample->repeated;
	}
	return share;
}

bool sl_measure_add_sample(struct sl_measure *measure, const struct sl_item *item, uint32_t thread)
{
	const struct sl_sample_frame *frame = item->frames, *end = frame + item->sample->depth;
	const uint64_t weight = item->weight, sample = measure->sum.samples + 1;

	sl_cost_add(&measure->sum, (struct sl_cost){ weight, 1 });
	measure->has_stacks |= item->sample->depth > 1;
	if (!add_to_both(measure, SL_BY_FUNCTION, frame->function, sample, item) ||
	    !add_to_both(measure, SL_BY_IMAGE, sl_image_slot(frame->image), sample, item) ||
	    !add_to_both(measure, SL_BY_THREAD, thread, sample, item) ||
	    !add_to_both(measure, SL_BY_CPU, sl_cpu_slot(item->who.cpu), sample, item))
		return false;
	while (++frame < end) {
		if (!add_to_total(measure, SL_BY_FUNCTION, frame->function, sample, weight))
			return false;
		if (frame->image != frame[-1].image &&
		    !add_to_total(measure, SL_BY_IMAGE, sl_image_slot(frame->image), sample,
				  weight))
			return false;
	}
	return true;
}

bool sl_measure_move(struct sl_measure *measure, enum sl_grouping by, size_t from, size_t to)
{
	struct sl_share moved = sl_measure_get(measure, by, from);

	if (from == to || from >= measure->by[by].count)
		return true;
	if (!sl_measure_add(measure, by, to, moved.self))
		return false;
	measure->by[by].items[to].total =
		sl_weight_sum(measure->by[by].items[to].total, moved.total);
	measure->by[by].items[to].repeated += moved.repeated;
	measure->by[by].items[from] = (struct sl_share){ 0 };
	return true;
}

void sl_measure_free(struct sl_measure *measure)
{
	free(measure->event);
	for (size_t by = 0; by < SL_GROUPINGS; by++)
		sl_vec_free(&measure->by[by]);
}
