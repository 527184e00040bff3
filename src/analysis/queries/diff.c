#include "analysis/queries/diff.h"

#include "base/file.h"
#include "base/shorten.h"

#define BOTH (SL_BIT(SL_BEFORE) | SL_BIT(SL_AFTER))

/* Matching rows */

/* Each map has, for a name, a bit for each side. */
struct matcher {
	const struct sl_diff *diff;
	struct sl_event_diff *event;
	struct sl_map images, titles;
	struct sl_map described; /* By a row's image: the sides that know its inlined functions. */
};

static bool note_side(struct sl_map *sides, const char *name, enum sl_side side)
{
	struct sl_map_entry *entry = sl_map_insert_key(sides, sl_text_key(name));

	if (entry)
		entry->value |= SL_BIT(side);
	return entry;
}

static uint64_t sides_with(const struct sl_map *sides, const char *name)
{
	const struct sl_map_entry *entry = sl_map_find_key(sides, sl_text_key(name));

	return entry ? entry->value : 0;
}

static const char *shared_image(const struct matcher *matcher, const char *image)
{
	return sides_with(&matcher->images, image) == BOTH ? image : "";
}

static bool note_names(struct matcher *matcher)
{
	bool noted = true;

	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		SL_VEC_EACH(row, &matcher->event->sides[side]->functions)
			noted &= note_side(&matcher->images, row->image, side) &&
				 note_side(&matcher->titles, row->title, side);
	for (enum sl_side side = 0; side < SL_BOTH_SIDES && !matcher->diff->no_inline; side++)
		SL_MAP_EACH(image, &matcher->diff->sides[side].described)
			noted &= note_side(&matcher->described, shared_image(matcher, image->bytes),
					   side);
	return noted;
}

static bool add_row(struct matcher *matcher, struct sl_diff_rows *rows,
		    const struct sl_baseline_row *about, enum sl_side side)
{
	const bool by_title = sides_with(&matcher->titles, about->title) == BOTH;
	struct sl_diff_row row = { about, shared_image(matcher, about->image),
				   by_title ? about->title : about->name, .side = side };
	const bool is_flat = rows == &matcher->event->functions &&
			     sides_with(&matcher->described, row.image) != BOTH;

	if (is_flat && about->inlined) {
		matcher->event->flattened = !matcher->diff->no_inline;
		return true;
	}
	row.self[side] = is_flat ? about->flat : about->self;
	row.total[side] = about->total;
	row.shown[side] = matcher->diff->view == SL_DIFF_TOTAL ? about->total : row.self[side];
	return sl_vec_push(&rows->all, row);
}

static const char *file_of(const struct sl_diff_row *row)
{
	return row->about->at.file ? sl_path_name(row->about->at.file) : "";
}

static int by_name(const void *left, const void *right)
{
	const struct sl_diff_row *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	order = order ? order : strcmp(a->image, b->image);
	order = order ? order : strcmp(file_of(a), file_of(b));
	return order ? order : SL_COMPARE(a->about->place, b->about->place);
}

static int largest_first(const void *left, const void *right)
{
	const struct sl_diff_row *a = left, *b = right;
	const int order = SL_COMPARE(sl_change_size(b->shown), sl_change_size(a->shown));

	return order ? order : by_name(a, b);
}

/* Overloads that are merged may have called each other, so a total is held to the whole. */
static void merge_row(struct sl_diff_row *kept, const struct sl_diff_row *row,
		      const uint64_t *whole)
{
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++) {
		kept->self[side] = sl_weight_sum(kept->self[side], row->self[side]);
		kept->total[side] = sl_weight_sum(kept->total[side], row->total[side]);
		kept->shown[side] =
			SL_MIN(sl_weight_sum(kept->shown[side], row->shown[side]), whole[side]);
	}
	if (row->side > kept->side || (row->side == kept->side && kept->about->inlined)) {
		kept->about = row->about;
		kept->side = row->side;
	}
}

static void merge_and_sort(struct sl_diff_rows *rows, const uint64_t *whole)
{
	size_t kept = 0;

	sl_vec_sort(&rows->all, by_name);
	SL_VEC_EACH(row, &rows->all) {
		if (kept && !by_name(&rows->all.items[kept - 1], row))
			merge_row(&rows->all.items[kept - 1], row, whole);
		else
			rows->all.items[kept++] = *row;
	}
	rows->all.count = kept;
	sl_vec_sort(&rows->all, largest_first);
	while (rows->changed < kept && sl_change_size(rows->all.items[rows->changed].shown))
		rows->changed++;
}

static bool match_rows(const struct sl_diff *diff, struct sl_event_diff *event)
{
	struct matcher matcher = { .diff = diff, .event = event };
	bool added = note_names(&matcher);

	for (enum sl_side side = 0; added && side < SL_BOTH_SIDES; side++) {
		SL_VEC_EACH(row, &event->sides[side]->functions)
			added &= add_row(&matcher, &event->functions, row, side);
		SL_VEC_EACH(row, &event->sides[side]->lines)
			added &= add_row(&matcher, &event->lines, row, side);
	}
	merge_and_sort(&event->functions, event->count);
	merge_and_sort(&event->lines, event->count);
	sl_map_free(&matcher.images);
	sl_map_free(&matcher.titles);
	sl_map_free(&matcher.described);
	return added;
}

/* Choosing events */

static bool is_from_stat(const struct sl_baseline_event *event)
{
	return event->kind == SL_COUNTED || event->kind == SL_SCALED;
}

static bool has_lines(const struct sl_baseline_event *event)
{
	SL_VEC_EACH(row, &event->lines)
		if (row->at.file)
			return true;
	return false;
}

static enum sl_status count_side(const struct sl_diff *diff, struct sl_baseline *side,
				 struct sl_baseline_event *event, struct sl_error *err)
{
	const char *path = side->capture->path;
	const bool with_totals = diff->view == SL_DIFF_TOTAL || diff->with_stacks;

	SL_TRY(sl_baseline_count(side, event,
				 (with_totals ? SL_WITH_TOTALS : 0U) |
					 (diff->view == SL_DIFF_LINES ? SL_WITH_LINES : 0U),
				 err));
	if (diff->view == SL_DIFF_TOTAL && !event->has_totals)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s has no functions' totals; compare captures or their baselines, or "
			"leave out --total",
			path);
	if (diff->view == SL_DIFF_LINES && !has_lines(event))
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s has no source lines; compare captures of programs that were built "
			"with -g",
			path);
	return SL_OK;
}

static enum sl_status add_pair(struct sl_diff *diff, struct sl_baseline_event *before,
			       struct sl_baseline_event *after, struct sl_error *err)
{
	struct sl_event_diff event = { { before, after },
				       .has_functions =
					       !is_from_stat(before) && !is_from_stat(after) };

	SL_VEC_EACH(added, &diff->events)
		if (added->sides[SL_BEFORE] == before)
			return SL_OK;
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++) {
		SL_TRY(count_side(diff, &diff->sides[side], event.sides[side], err));
		event.count[side] = event.sides[side]->count;
		event.modelled |= event.sides[side]->modelled;
	}
	return sl_vec_push(&diff->events, event) && (!event.has_functions ||
						     match_rows(diff, sl_vec_last(&diff->events)))
		       ? SL_OK
		       : sl_fail_memory(err);
}

/* As in report, a name means the samples, where there is trace as well. */
static struct sl_baseline_event *find_event(const struct sl_baseline *side, const char *name)
{
	struct sl_baseline_event *found = NULL;

	SL_VEC_EACH(event, &side->events)
		if (sl_names_event(name, event->name) &&
		    (!found || found->kind == SL_TRACED ||
		     (strcmp(name, event->name) == 0 && strcmp(name, found->name) != 0)))
			found = event;
	return found;
}

/* Unasked, a trace is not set against samples. */
static struct sl_baseline_event *find_like(const struct sl_baseline *side,
					   const struct sl_baseline_event *wanted)
{
	struct sl_baseline_event *found = find_event(side, wanted->name);

	SL_VEC_EACH(event, &side->events)
		if (event->kind == wanted->kind && strcmp(event->name, wanted->name) == 0)
			return event;
	return found && (found->kind == wanted->kind || is_from_stat(found) || is_from_stat(wanted))
		       ? found
		       : NULL;
}

static enum sl_status add_usual(struct sl_diff *diff, struct sl_error *err)
{
	SL_VEC_EACH(before, &diff->sides[SL_BEFORE].events) {
		struct sl_baseline_event *after = find_like(&diff->sides[SL_AFTER], before);

		if (!after)
			continue;
		SL_TRY(add_pair(diff, before, after, err));
		if (!is_from_stat(before) && !is_from_stat(after))
			break;
	}
	return SL_OK;
}

/* A capture that has nothing at all can say why. */
static enum sl_status refuse_event(struct sl_diff *diff, const char *name, struct sl_error *err)
{
	struct sl_baseline *sides = diff->sides;

	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (sides[side].events.count && !sides[side].capture->samples &&
		    !sides[side].capture->pieces.count)
			SL_TRY(sl_baseline_count(&sides[side], sides[side].events.items, 0, err));
	return sl_fail(err, SL_E_NOT_FOUND, "%s and %s do not both have %s; %s",
		       sides[SL_BEFORE].capture->path, sides[SL_AFTER].capture->path,
		       name ? name : "a trace, or samples or counts of one event",
		       name && strcmp(name, SL_CYCLES) == 0
			       ? "count or sample them in both, or trace with -e cs_etm/cycacc/"
			       : "record them in the same way");
}

enum sl_status sl_diff_add(struct sl_diff *diff, const char *name, struct sl_error *err)
{
	struct sl_baseline_event *before, *after;

	if (!name) {
		SL_TRY(add_usual(diff, err));
		return diff->events.count ? SL_OK : refuse_event(diff, name, err);
	}
	before = find_event(&diff->sides[SL_BEFORE], name);
	after = find_event(&diff->sides[SL_AFTER], name);
	return before && after ? add_pair(diff, before, after, err) : refuse_event(diff, name, err);
}

void sl_diff_free(struct sl_diff *diff)
{
	SL_VEC_EACH(event, &diff->events) {
		sl_vec_free(&event->functions.all);
		sl_vec_free(&event->lines.all);
	}
	sl_vec_free(&diff->events);
}

void sl_diff_row_title(const struct sl_diff_row *row, struct sl_buffer *text)
{
	if (row->about->function && sl_diff_row_has_title(row))
		sl_buffer_printf(text, "%s", row->about->function->title);
	else
		sl_shorten(text, row->name, SL_NAME_WIDTH);
}
