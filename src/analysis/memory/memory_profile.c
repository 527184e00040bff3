/* Each sample is added to one touch. The tables are made of those at the end. */
#include "analysis/memory/memory_profile.h"

#include "analysis/source/frames.h"
#include "arch/a64.h"
#include "image/source.h"

#define RECENT_SLOTS SL_TUNED(65536, 8)

/* What one instruction did to one datum. */
struct touch {
	uint64_t function, offset, datum; /* Its key. */
	struct sl_access_cost cost;
};

struct sl_sampled_instruction {
	uint64_t offset;
	uint32_t function;
	uint32_t datum;	      /* That of .latest, */
	struct touch *latest; /* which is NULL in a free slot. */
	struct sl_data_place place;
};

static struct sl_memory_profile *profile_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct sl_memory_profile, consumer);
}

/* Taking samples */

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct sl_memory_profile *profile = profile_of(consumer);

	if (!profile->recent)
		profile->recent = calloc(RECENT_SLOTS, sizeof(*profile->recent));
	return profile->recent ? sl_data_begin(&profile->data, consumer, capture, err)
			       : sl_fail_memory(err);
}

/* A capture has few sources, in no order that a processor could predict. */
static struct sl_data_source served_of(struct sl_memory_profile *profile, uint64_t source)
{
	const size_t slot = sl_hash(source) % SL_SERVED_SLOTS;

	if (SL_UNLIKELY(profile->served[slot].source != source)) {
		profile->served[slot].source = source;
		profile->served[slot].is = sl_data_source_of(source);
	}
	return profile->served[slot].is;
}

static enum sl_status find_touch(struct sl_memory_profile *profile, const struct sl_item *item,
				 struct sl_sampled_instruction *instruction, struct sl_error *err)
{
	const struct sl_sample_frame *frame = item->frames;

	if (SL_UNLIKELY(instruction->offset != frame->offset ||
			instruction->function != frame->function || !instruction->latest)) {
		*instruction = (struct sl_sampled_instruction){ frame->offset,
								.function = frame->function };
		SL_TRY(sl_sampled_opcode(item, &instruction->place.opcode, err));
	}
	SL_TRY(sl_data_find(&profile->data, item, &instruction->place, err));
	if (instruction->latest && instruction->datum == instruction->place.datum)
		return SL_OK;
	instruction->datum = instruction->place.datum;
	instruction->latest = sl_map_record(
		&profile->touches, SL_KEY(frame->function, frame->offset, instruction->datum),
		sizeof(struct touch));
	return instruction->latest ? SL_OK : sl_fail_memory(err);
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sl_memory_profile *profile = profile_of(consumer);
	const struct sl_sample *sample = item->sample;
	const uint64_t word = sample->ip / SL_A64_SIZE;
	struct sl_sampled_instruction *instruction =
		&profile->recent[(word + sl_hash(word / RECENT_SLOTS)) % RECENT_SLOTS];
	struct sl_data_source served;

	if (!sl_sample_is_access(sample))
		return SL_OK;
	served = served_of(profile, sample->data_source);
	if (SL_UNLIKELY(profile->no_loads || profile->no_stores) &&
	    (served.is_store ? profile->no_stores : profile->no_loads))
		return SL_OK;
	SL_TRY(find_touch(profile, item, instruction, err));
	sl_access_cost_count(&instruction->latest->cost, sample, served);
	profile->has_latency |= sample->latency != 0;
	return SL_OK;
}

/* Making tables */

typedef int comparison(const void *left, const void *right);

static int by_datum(const void *left, const void *right)
{
	const struct sl_memory_row *a = left, *b = right;

	return SL_COMPARE(a->datum, b->datum);
}

static int by_function(const void *left, const void *right)
{
	const struct sl_memory_row *a = left, *b = right;

	return SL_COMPARE(a->function, b->function);
}

static int by_line(const void *left, const void *right)
{
	const struct sl_memory_row *a = left, *b = right;

	if (a->function != b->function)
		return by_function(a, b);
	if (a->line.line != b->line.line)
		return SL_COMPARE(a->line.line, b->line.line);
	return strcmp(a->line.file ? a->line.file : "", b->line.file ? b->line.file : "");
}

struct grouping {
	comparison *group;
	comparison *part; /* Within a group. */
};

static int by_group_and_part(const void *left, const void *right, void *context)
{
	const struct grouping *grouping = context;
	const struct sl_memory_row *a = left, *b = right;
	int order = grouping->group(a, b);

	order = order ? order : grouping->part(a, b);
	order = order ? order : sl_access_cost_compare(&a->cost, &b->cost);
	return order ? order : SL_COMPARE(a->offset, b->offset);
}

/* Makes one row of each stretch that is of one group, and of one part unless @part is NULL. */
static void merge(sl_memory_rows *rows, comparison *group, comparison *part)
{
	struct sl_memory_row *kept = NULL;
	size_t count = 0;

	SL_VEC_EACH(row, rows) {
		struct sl_access_cost sum = row->cost;

		row->main_weight = row->cost.weight;
		if (!kept || group(kept, row) || (part && part(kept, row))) {
			kept = &rows->items[count++];
			*kept = *row;
			continue;
		}
		sl_access_cost_add(&sum, &kept->cost);
		if (row->main_weight > kept->main_weight)
			*kept = *row;
		kept->cost = sum;
	}
	rows->count = count;
}

static int by_weight(const void *left, const void *right, void *context)
{
	const struct sl_memory_row *a = left, *b = right;
	const struct sl_data *data = context;
	int order = sl_access_cost_compare(&a->cost, &b->cost);

	order = order ? order
		      : strcmp(data->all.items[a->datum].name, data->all.items[b->datum].name);
	return order ? order : by_line(a, b);
}

static bool make_table(struct sl_memory_profile *profile, const sl_memory_rows *touches,
		       struct grouping grouping, sl_memory_rows *rows)
{
	SL_VEC_EACH(touch, touches)
		if (!sl_vec_push(rows, *touch))
			return false;
	if (!rows->count)
		return true;
	qsort_r(rows->items, rows->count, sizeof(*rows->items), by_group_and_part, &grouping);
	merge(rows, grouping.group, grouping.part);
	merge(rows, grouping.group, NULL);
	qsort_r(rows->items, rows->count, sizeof(*rows->items), by_weight, &profile->data);
	return true;
}

static struct sl_memory_row row_of(const struct sl_functions *functions, const struct touch *touch)
{
	struct sl_memory_row row = { touch->cost, (uint32_t)touch->datum, (uint32_t)touch->function,
				     .offset = touch->offset };
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_image_frames(sl_function_numbered(functions, row.function)->image,
					     row.offset, frames);

	if (depth)
		row.line = frames[sl_leading_frame(frames, depth)].at;
	return row;
}

static enum sl_status finish(struct sl_consumer *consumer, struct sl_error *err)
{
	static const struct grouping groupings[] = {
		[SL_MEMORY_BY_DATUM] = { by_datum, by_function },
		[SL_MEMORY_BY_FUNCTION] = { by_function, by_datum },
		[SL_MEMORY_BY_LINE] = { by_line, by_datum },
	};
	struct sl_memory_profile *profile = profile_of(consumer);
	sl_memory_rows touches = { 0 };
	bool ok = true;

	SL_MAP_EACH(entry, &profile->touches) {
		const struct touch *touch = entry->bytes;

		sl_access_cost_add(&profile->sum, &touch->cost);
		ok = ok && sl_vec_push(&touches, row_of(&profile->data.analysis->functions, touch));
	}
	for (size_t i = 0; ok && i < SL_MEMORY_GROUPINGS; i++)
		ok = make_table(profile, &touches, groupings[i], &profile->by[i]);
	sl_vec_free(&touches);
	return ok ? SL_OK : sl_fail_memory(err);
}

void sl_memory_profile_init(struct sl_memory_profile *profile, struct sl_analysis *analysis)
{
	*profile = (struct sl_memory_profile){
		.consumer = { SL_ITEMS_SAMPLES, .ignores_misses = true, .begin = begin,
			      .take = take, .finish = finish },
	};
	for (size_t i = 0; i < SL_SERVED_SLOTS; i++)
		profile->served[i].is = sl_data_source_of(0);
	sl_data_init(&profile->data, analysis);
	sl_analysis_add_consumer(analysis, &profile->consumer);
}

void sl_memory_profile_free(struct sl_memory_profile *profile)
{
	for (size_t i = 0; i < SL_MEMORY_GROUPINGS; i++)
		sl_vec_free(&profile->by[i]);
	sl_map_free(&profile->touches);
	free(profile->recent);
	sl_data_free(&profile->data);
}
