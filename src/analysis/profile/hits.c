#include "analysis/profile/hits.h"

#include "analysis/profile/measure.h"

bool sl_hits_add(struct sl_hits *hits, struct sl_hit hit)
{
	struct sl_map_entry *entry;

	if (!sl_vec_extend(&hits->by_image, sl_image_slot(hit.image) + 1))
		return false;
	entry = sl_map_insert(&hits->by_image.items[sl_image_slot(hit.image)], hit.offset);
	if (!entry)
		return false;
	if (entry->value) {
		sl_cost_add(&hits->all.items[entry->value - 1].cost, hit.cost);
		hits->all.items[entry->value - 1].runs += hit.runs;
		hits->all.items[entry->value - 1].taken += hit.taken;
	} else if (sl_vec_push(&hits->all, hit)) {
		entry->value = hits->all.count;
	}
	return entry->value;
}

struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset)
{
	const struct sl_map_entry *entry = NULL;

	if (sl_image_slot(image) < hits->by_image.count)
		entry = sl_map_find(&hits->by_image.items[sl_image_slot(image)], offset);
	return entry ? hits->all.items[entry->value - 1]
		     : (struct sl_hit){ .image = image, .offset = offset };
}

void sl_hits_free(struct sl_hits *hits)
{
	SL_VEC_EACH(map, &hits->by_image)
		sl_map_free(map);
	sl_vec_free(&hits->by_image);
	sl_vec_free(&hits->all);
}
