#include "analysis/queries/diff.h"

static const struct sl_measure *find_event(const struct sl_profile *profile, const char *event)
{
	if (profile->cycles.event)
		return &profile->cycles;
	SL_VEC_EACH(measure, &profile->sampled)
		if (measure->sum.samples && (!event || sl_names_event(event, measure->event)))
			return measure;
	return NULL;
}

static enum sl_status choose_measures(const struct sl_profile profiles[SL_BOTH_SIDES],
				      const char *event,
				      const struct sl_measure *measures[SL_BOTH_SIDES],
				      struct sl_error *err)
{
	const struct sl_profile *before = &profiles[SL_BEFORE], *after = &profiles[SL_AFTER];

	measures[SL_BEFORE] = &before->traced;
	measures[SL_AFTER] = &after->traced;
	if (!event && before->traced.sum.weight && after->traced.sum.weight)
		return SL_OK;
	measures[SL_BEFORE] = find_event(before, event);
	measures[SL_AFTER] = measures[SL_BEFORE]
				     ? find_event(after, event ? event : measures[SL_BEFORE]->event)
				     : NULL;
	if (measures[SL_AFTER])
		return SL_OK;
	return sl_fail(
		err, SL_E_NOT_FOUND, "%s and %s do not both have %s%s; record them in the same way",
		before->analysis->account.path, after->analysis->account.path,
		event ? "samples of " : "a trace, or samples of one event", event ? event : "");
}

static struct sl_key image_key(const struct sl_function *function)
{
	return sl_text_key(sl_image_name(function->image));
}

static bool note_side(struct sl_map *sides, struct sl_key key, enum sl_side side)
{
	struct sl_map_entry *entry = sl_map_insert_key(sides, key);

	if (entry)
		entry->value |= SL_BIT(side);
	return entry;
}

static bool is_on_both_sides(const struct sl_map *sides, struct sl_key key)
{
	const struct sl_map_entry *entry = sl_map_find_key(sides, key);

	return entry && entry->value == (SL_BIT(SL_BEFORE) | SL_BIT(SL_AFTER));
}

static bool add_side(struct sl_diff *diff, const struct sl_profile *profile,
		     const struct sl_measure *measure, enum sl_side side, struct sl_map *images,
		     struct sl_map *titles)
{
	diff->sum[side] = measure->sum.weight;
	for (size_t i = 0; i < profile->analysis->functions.all.count; i++) {
		struct sl_function_diff row = {
			.function = &profile->analysis->functions.all.items[i]
		};

		row.self[side] = sl_measure_get(measure, SL_BY_FUNCTION, i).self.weight;
		if (!note_side(images, image_key(row.function), side) ||
		    !note_side(titles, sl_text_key(row.function->whole_title), side) ||
		    !sl_vec_push(&diff->functions, row))
			return false;
	}
	return true;
}

static int by_name(const void *left, const void *right)
{
	const struct sl_function_diff *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->image, b->image);
}

static uint64_t size_of(const struct sl_function_diff *row)
{
	return SL_MAX(row->self[SL_BEFORE], row->self[SL_AFTER]) -
	       SL_MIN(row->self[SL_BEFORE], row->self[SL_AFTER]);
}

static int largest_first(const void *left, const void *right)
{
	return size_of(left) != size_of(right) ? SL_COMPARE(size_of(right), size_of(left))
					       : by_name(left, right);
}

static void merge_by_name(struct sl_diff *diff)
{
	struct sl_function_diff *kept = NULL;

	sl_vec_sort(&diff->functions, by_name);
	SL_VEC_EACH(row, &diff->functions) {
		if (!kept || by_name(kept, row)) {
			kept = kept ? kept + 1 : row;
			*kept = *row;
			continue;
		}
		kept->self[SL_BEFORE] += row->self[SL_BEFORE];
		kept->self[SL_AFTER] += row->self[SL_AFTER];
		if (row->self[SL_AFTER])
			kept->function = row->function;
	}
	diff->functions.count = kept ? (size_t)(kept - diff->functions.items) + 1 : 0;
}

enum sl_status sl_diff_profiles(const struct sl_profile profiles[SL_BOTH_SIDES], const char *event,
				struct sl_diff *diff, struct sl_error *err)
{
	const struct sl_measure *measures[SL_BOTH_SIDES];
	struct sl_map images = { 0 }, titles = { 0 };
	bool added = true;

	SL_TRY(choose_measures(profiles, event, measures, err));
	diff->event = measures[SL_BEFORE]->event;
	diff->sampled = measures[SL_BEFORE]->sum.samples || measures[SL_AFTER]->sum.samples;
	diff->modelled = measures[SL_BEFORE]->modelled || measures[SL_AFTER]->modelled;
	for (enum sl_side side = 0; added && side < SL_BOTH_SIDES; side++)
		added = add_side(diff, &profiles[side], measures[side], side, &images, &titles);
	SL_VEC_EACH(row, &diff->functions) {
		const struct sl_function *function = row->function;

		row->image = is_on_both_sides(&images, image_key(function))
				     ? sl_image_name(function->image)
				     : "";
		row->name = is_on_both_sides(&titles, sl_text_key(function->whole_title))
				    ? function->whole_title
				    : function->name;
	}
	sl_map_free(&images);
	sl_map_free(&titles);
	merge_by_name(diff);
	sl_vec_sort(&diff->functions, largest_first);
	while (diff->functions.count && !size_of(sl_vec_last(&diff->functions)))
		diff->functions.count--;
	return added ? SL_OK : sl_fail_memory(err);
}
