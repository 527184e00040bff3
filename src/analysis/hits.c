#include "analysis/hits.h"

#include "analysis/regions.h"
#include "arch/a64.h"
#include "base/tuning.h"

#define RECENT_RANGES SL_TUNED(32768, 8)

/* Ranges are counted whole, and spread over their instructions only when they lose their slot. */
struct sl_recent_range {
	struct sl_image *image;
	uint64_t offset;
	uint32_t size, instructions;
	uint64_t runs, taken;
};

static bool add_hit(struct sl_hits *hits, struct sl_hit hit)
{
	struct sl_map_entry *entry;

	if (!sl_vec_extend(&hits->by_image, (size_t)hit.image->index + 1))
		return false;
	entry = sl_map_insert(&hits->by_image.items[hit.image->index], hit.offset);
	if (!entry)
		return false;
	if (entry->value) {
		hits->all.items[entry->value - 1].count += hit.count;
		hits->all.items[entry->value - 1].taken += hit.taken;
	} else if (sl_vec_push(&hits->all, hit)) {
		entry->value = hits->all.count;
	}
	return entry->value;
}

static bool spread(struct sl_hits *hits, const struct sl_recent_range *range)
{
	struct sl_hit hit = { range->image, range->offset, range->runs, 0 };

	if (!range->runs)
		return true;
	/* Thumb instructions differ in size, so there the first stands for them all. */
	if (range->size != range->instructions * SL_A64_SIZE) {
		hit.count *= range->instructions;
		return add_hit(hits, hit);
	}
	for (uint32_t left = range->instructions; left--; hit.offset += SL_A64_SIZE) {
		hit.taken = left ? 0 : range->taken;
		if (!add_hit(hits, hit))
			return false;
	}
	return true;
}

static bool on_stretch(struct sl_observer *observer, const struct sl_stretch *stretch)
{
	struct sl_hits *hits = SL_CONTAINER_OF(observer, struct sl_hits, observer);

	if (!stretch->count)
		return true;
	hits->exact = true;
	if (!hits->recent)
		hits->recent = calloc(RECENT_RANGES, sizeof(*hits->recent));
	if (!hits->recent)
		return false;
	for (size_t i = 0; i < stretch->count; i++) {
		const struct sl_range *range = &stretch->ranges[i];
		struct sl_image *image = (struct sl_image *)range->region->image;
		uint64_t offset = sl_range_offset(range);
		struct sl_recent_range *slot = &hits->recent[sl_hash(range->start) % RECENT_RANGES];

		if (slot->offset != offset || slot->image != image || slot->size != range->size) {
			if (!spread(hits, slot))
				return false;
			*slot = (struct sl_recent_range){ image,       offset,
							  range->size, range->instructions,
							  0,	       0 };
		}
		slot->runs++;
		slot->taken += range->taken;
	}
	return true;
}

static bool on_sample(struct sl_observer *observer, struct sl_image *image, uint64_t offset)
{
	struct sl_hits *hits = SL_CONTAINER_OF(observer, struct sl_hits, observer);

	return !image || add_hit(hits, (struct sl_hit){ image, offset, 1, 0 });
}

static bool on_counted(struct sl_observer *observer, const struct sl_range_count *range)
{
	struct sl_hits *hits = SL_CONTAINER_OF(observer, struct sl_hits, observer);

	hits->exact = true;
	return spread(hits, &(struct sl_recent_range){
				    (struct sl_image *)range->image, range->offset, range->size,
				    range->instructions, range->runs, range->taken });
}

void sl_hits_init(struct sl_hits *hits)
{
	*hits = (struct sl_hits){
		.observer = { .stretch = on_stretch, .sample = on_sample, .counted = on_counted }
	};
}

enum sl_status sl_hits_finish(struct sl_hits *hits, struct sl_error *err)
{
	for (size_t i = 0; hits->recent && i < RECENT_RANGES; i++)
		if (!spread(hits, &hits->recent[i]))
			return sl_fail_memory(err);
	free(hits->recent);
	hits->recent = NULL;
	return SL_OK;
}

struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset)
{
	const struct sl_map_entry *entry = NULL;

	if (image->index < hits->by_image.count)
		entry = sl_map_find(&hits->by_image.items[image->index], offset);
	return entry ? hits->all.items[entry->value - 1] : (struct sl_hit){ image, offset, 0, 0 };
}

void sl_hits_free(struct sl_hits *hits)
{
	SL_VEC_EACH(map, &hits->by_image)
		sl_map_free(map);
	sl_vec_free(&hits->by_image);
	sl_vec_free(&hits->all);
	free(hits->recent);
}
