#include "analysis/source/lines.h"

#include "base/bits.h"
#include "image/source.h"

/* NULL when memory runs out. */
static struct sl_map_entry *find_line(struct sl_map *index, const struct sl_hit *hit,
				      uint32_t function)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(hit->image, hit->offset, frames);
	struct sl_map_entry *entry = NULL;
	struct sl_buffer key = { 0 };

	sl_buffer_add32(&key, function);
	for (size_t i = 0; i < depth; i++) {
		const char *file = frames[i].at.file ? frames[i].at.file : "";

		sl_buffer_add(&key, file, strlen(file) + 1);
		sl_buffer_add32(&key, frames[i].at.line);
	}
	if (!key.failed)
		entry = sl_map_insert_key(index, (struct sl_key){ key.data, key.size });
	sl_buffer_free(&key);
	return entry;
}

static int largest_first(const void *left, const void *right)
{
	const struct sl_line_count *a = left, *b = right;

	if (a->cost.weight != b->cost.weight)
		return SL_COMPARE(b->cost.weight, a->cost.weight);
	return a->offset != b->offset ? SL_COMPARE(a->offset, b->offset)
				      : SL_COMPARE(a->function, b->function);
}

static bool count_hit(const struct sl_hit *hit, uint32_t function, struct sl_map *index,
		      sl_line_counts *lines)
{
	struct sl_map_entry *entry = find_line(index, hit, function);
	struct sl_line_count *line;

	if (entry && !entry->value &&
	    sl_vec_push(lines, (struct sl_line_count){ function, hit->offset, { 0 } }))
		entry->value = lines->count;
	if (!entry || !entry->value)
		return false;
	line = &lines->items[entry->value - 1];
	line->offset = SL_MIN(line->offset, hit->offset);
	sl_cost_add(&line->cost, hit->cost);
	return true;
}

enum sl_status sl_count_lines(const struct sl_hits *hits, struct sl_functions *functions,
			      sl_line_counts *lines, struct sl_error *err)
{
	struct sl_map index = { 0 };
	enum sl_status status = SL_OK;

	for (size_t i = 0; status == SL_OK && i < hits->all.count; i++) {
		const struct sl_hit *hit = &hits->all.items[i];
		uint32_t function;

		status = sl_functions_at(functions, hit->image, hit->offset, &function, NULL, err);
		if (status == SL_OK && !count_hit(hit, function, &index, lines))
			status = sl_fail_memory(err);
		if (status == SL_OK && hit->image)
			status = sl_images_check(hit->image->set, err);
	}
	sl_map_free(&index);
	sl_vec_sort(lines, largest_first);
	return status;
}
