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

/* Its place in .all, or SIZE_MAX. */
static size_t find(const struct sl_hits *hits, const struct sl_image *image, uint64_t offset)
{
	const struct sl_map_entry *entry = NULL;

	if (sl_image_slot(image) < hits->by_image.count)
		entry = sl_map_find(&hits->by_image.items[sl_image_slot(image)], offset);
	return entry ? entry->value - 1 : SIZE_MAX;
}

bool sl_hits_add_columns(struct sl_hits *hits, struct sl_hit hit, const struct sl_columns *columns)
{
	if (!sl_hits_add(hits, hit) || !sl_vec_extend(&hits->columns, hits->all.count))
		return false;
	sl_columns_add(&hits->columns.items[find(hits, hit.image, hit.offset)], columns);
	return true;
}

const struct sl_columns *sl_hits_columns_at(const struct sl_hits *hits, struct sl_image *image,
					    uint64_t offset)
{
	static const struct sl_columns none;
	const size_t place = hits->columns.count ? find(hits, image, offset) : 0;

	return place < hits->columns.count ? &hits->columns.items[place] : &none;
}

struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset)
{
	const size_t place = find(hits, image, offset);

	return place < hits->all.count ? hits->all.items[place]
				       : (struct sl_hit){ .image = image, .offset = offset };
}

void sl_hits_free(struct sl_hits *hits)
{
	SL_VEC_EACH(map, &hits->by_image)
		sl_map_free(map);
	sl_vec_free(&hits->by_image);
	sl_vec_free(&hits->all);
	sl_vec_free(&hits->columns);
}
