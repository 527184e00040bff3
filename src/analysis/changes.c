#include "analysis/changes.h"

static const struct sl_measure *find_samples(const struct sl_profile *profile, const char *event)
{
	SL_VEC_EACH(measure, &profile->sampled)
		if (measure->samples && (!event || sl_names_event(event, measure->event)))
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
	if (!event && before->traced.sum && after->traced.sum)
		return SL_OK;
	measures[SL_BEFORE] = find_samples(before, event);
	measures[SL_AFTER] =
		measures[SL_BEFORE]
			? find_samples(after, event ? event : measures[SL_BEFORE]->event)
			: NULL;
	if (measures[SL_AFTER])
		return SL_OK;
	return sl_fail(
		err, SL_E_NOT_FOUND, "%s and %s do not both have %s%s; record them in the same way",
		before->account.path, after->account.path,
		event ? "samples of " : "a trace, or samples of one event", event ? event : "");
}

static uint64_t image_key(const struct sl_function *function)
{
	const char *name = sl_image_name(function->image);

	return sl_hash_bytes(name, strlen(name));
}

static bool add_side(struct sl_changes *changes, const struct sl_profile *profile,
		     const struct sl_measure *measure, enum sl_side side, struct sl_map *images)
{
	changes->sum[side] = measure->sum;
	for (size_t i = 0; i < profile->functions.all.count; i++) {
		struct sl_function_change change = { .function = &profile->functions.all.items[i] };
		struct sl_map_entry *sides = sl_map_insert(images, image_key(change.function));

		change.self[side] = sl_measure_get(measure, SL_BY_FUNCTION, i).self;
		if (!sides || !sl_vec_push(&changes->functions, change))
			return false;
		sides->value |= SL_BIT(side);
	}
	return true;
}

static int by_name(const void *left, const void *right)
{
	const struct sl_function_change *a = left, *b = right;
	int order = strcmp(a->function->name, b->function->name);

	return order ? order : strcmp(a->image, b->image);
}

static uint64_t size_of(const struct sl_function_change *change)
{
	return SL_MAX(change->self[SL_BEFORE], change->self[SL_AFTER]) -
	       SL_MIN(change->self[SL_BEFORE], change->self[SL_AFTER]);
}

static int largest_first(const void *left, const void *right)
{
	return size_of(left) != size_of(right) ? SL_COMPARE(size_of(right), size_of(left))
					       : by_name(left, right);
}

static void merge_namesakes(struct sl_changes *changes)
{
	struct sl_function_change *kept = NULL;

	sl_vec_sort(&changes->functions, by_name);
	SL_VEC_EACH(change, &changes->functions) {
		if (!kept || by_name(kept, change)) {
			kept = kept ? kept + 1 : change;
			*kept = *change;
			continue;
		}
		kept->self[SL_BEFORE] += change->self[SL_BEFORE];
		kept->self[SL_AFTER] += change->self[SL_AFTER];
		if (change->self[SL_AFTER])
			kept->function = change->function;
	}
	changes->functions.count = kept ? (size_t)(kept - changes->functions.items) + 1 : 0;
}

enum sl_status sl_changes_find(const struct sl_profile profiles[SL_BOTH_SIDES], const char *event,
			       struct sl_changes *changes, struct sl_error *err)
{
	const struct sl_measure *measures[SL_BOTH_SIDES];
	struct sl_map images = { 0 };
	bool added = true;

	SL_TRY(choose_measures(profiles, event, measures, err));
	changes->event = measures[SL_BEFORE]->event;
	for (enum sl_side side = 0; added && side < SL_BOTH_SIDES; side++)
		added = add_side(changes, &profiles[side], measures[side], side, &images);
	SL_VEC_EACH(change, &changes->functions) {
		bool shared = sl_map_find(&images, image_key(change->function))->value ==
			      (SL_BIT(SL_BEFORE) | SL_BIT(SL_AFTER));

		change->image = shared ? sl_image_name(change->function->image) : "";
	}
	sl_map_free(&images);
	merge_namesakes(changes);
	sl_vec_sort(&changes->functions, largest_first);
	while (changes->functions.count && !size_of(sl_vec_last(&changes->functions)))
		changes->functions.count--;
	return added ? SL_OK : sl_fail_memory(err);
}
