#include "analysis/source/lines.h"

#include "base/bits.h"

#define NO_LINE UINT32_MAX

struct line {
	struct sl_line_count count;
	uint32_t outer; /* The line that it is inlined into, or NO_LINE. */
};

struct counter {
	bool no_inline;
	SL_VEC(struct line) lines;
	struct sl_map index; /* To a place in .lines, plus one. */
	struct sl_buffer key;
};

/* Finds or adds the line @at that is like @wanted. NULL when memory runs out. */
static struct line *find_line(struct counter *counter, struct line wanted, struct sl_source_line at)
{
	struct sl_buffer *key = &counter->key;
	struct sl_map_entry *entry = NULL;

	sl_buffer_clear(key);
	sl_buffer_add32(key, wanted.count.function);
	sl_buffer_add32(key, wanted.outer);
	sl_buffer_add32(key, at.line);
	if (at.file)
		sl_buffer_add(key, at.file, strlen(at.file));
	if (!key->failed)
		entry = sl_map_insert_key(&counter->index, (struct sl_key){ key->data, key->size });
	if (entry && !entry->value && sl_vec_push(&counter->lines, wanted))
		entry->value = counter->lines.count;
	return entry && entry->value ? &counter->lines.items[entry->value - 1] : NULL;
}

static bool count_hit(struct counter *counter, const struct sl_hit *hit,
		      const struct sl_columns *columns, uint32_t function)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t left = sl_image_frames(hit->image, hit->offset, frames);
	struct line wanted = { { .function = function, .offset = hit->offset }, NO_LINE }, *line;

	do {
		line = find_line(counter, wanted,
				 left ? frames[--left].at : (struct sl_source_line){ 0 });
		if (!line)
			return false;
		line->count.offset = SL_MIN(line->count.offset, hit->offset);
		sl_cost_add(&line->count.total, hit->cost);
		sl_columns_add(&line->count.total_columns, columns);
		wanted.outer = (uint32_t)(line - counter->lines.items);
		wanted.count.level++;
	} while (left && !counter->no_inline);
	sl_cost_add(&line->count.self, hit->cost);
	sl_columns_add(&line->count.self_columns, columns);
	return true;
}

static int compare_lines(const void *left, const void *right, void *all)
{
	const struct line *a = (struct line *)all + *(const uint32_t *)left;
	const struct line *b = (struct line *)all + *(const uint32_t *)right;

	/* Of two at different levels, the outer comes first if it holds the inner. */
	const int levels = SL_COMPARE(a->count.level, b->count.level);

	while (a->count.level > b->count.level)
		a = (struct line *)all + a->outer;
	while (b->count.level > a->count.level)
		b = (struct line *)all + b->outer;
	if (a == b)
		return levels;
	while (a->outer != b->outer) {
		a = (struct line *)all + a->outer;
		b = (struct line *)all + b->outer;
	}
	if (a->count.total.weight != b->count.total.weight)
		return SL_COMPARE(b->count.total.weight, a->count.total.weight);
	return a->count.offset != b->count.offset
		       ? SL_COMPARE(a->count.offset, b->count.offset)
		       : SL_COMPARE(a->count.function, b->count.function);
}

static bool put_in_order(const struct counter *counter, sl_line_counts *lines)
{
	const size_t count = counter->lines.count;
	uint32_t *order = calloc(count + 1, sizeof(*order));
	const bool done = order && sl_vec_extend(lines, count);

	for (uint32_t i = 0; done && i < count; i++)
		order[i] = i;
	if (done)
		qsort_r(order, count, sizeof(*order), compare_lines, counter->lines.items);
	for (size_t i = 0; done && i < count; i++)
		lines->items[i] = counter->lines.items[order[i]].count;
	free(order);
	return done;
}

enum sl_status sl_count_lines(const struct sl_hits *hits, struct sl_functions *functions,
			      bool no_inline, sl_line_counts *lines, struct sl_error *err)
{
	struct counter counter = { .no_inline = no_inline };
	enum sl_status status = SL_OK;

	for (size_t i = 0; status == SL_OK && i < hits->all.count; i++) {
		const struct sl_hit *hit = &hits->all.items[i];
		uint32_t function;

		status = sl_functions_at(functions, hit->image, hit->offset, &function, NULL, err);
		if (status == SL_OK &&
		    !count_hit(&counter, hit, sl_hits_columns_at(hits, hit->image, hit->offset),
			       function))
			status = sl_fail_memory(err);
		if (status == SL_OK && hit->image)
			status = sl_images_check(hit->image->set, err);
	}
	if (status == SL_OK && !put_in_order(&counter, lines))
		status = sl_fail_memory(err);
	sl_vec_free(&counter.lines);
	sl_map_free(&counter.index);
	sl_buffer_free(&counter.key);
	return status;
}

size_t sl_line_frames(const struct sl_functions *functions, const struct sl_line_count *line,
		      struct sl_source_frame frames[SL_MAX_INLINE_DEPTH])
{
	const size_t depth = sl_image_frames(sl_function_numbered(functions, line->function)->image,
					     line->offset, frames);
	const size_t kept = SL_MIN(depth, (size_t)line->level + 1);

	memmove(frames, frames + depth - kept, kept * sizeof(*frames));
	return kept;
}
