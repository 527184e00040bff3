#include "export/html/sheet.h"

#include "analysis/memory/access.h"

#define TRACED_INTERVALS  512
#define SAMPLED_INTERVALS 131072
#define MAX_WINDOW_GROUPS 20000
#define MAX_PATH	  4096	       /* Instructions. */
#define MAX_NAME_BYTES	  (4 * SL_MIB) /* Of those that titles do not show whole. */

/* Reading */

static bool add_to_path(struct sl_observer *observer, const struct sl_item *item)
{
	struct sl_sheet *sheet = SL_CONTAINER_OF(observer, struct sl_sheet, path_observer);
	const double pace = (double)(item->end - item->time) / (double)SL_MAX(item->weight, 1);
	double time = (double)sl_sheet_time(sheet, item->time);

	for (size_t i = 0; item->kind == SL_ITEM_RANGES && i < item->range_count; i++) {
		const struct sl_range *range = &item->ranges[i];
		const struct sl_code_region *region = range->region;
		const struct sl_timed_range timed = {
			{ (struct sl_image *)region->image,
			  range->start - region->address + region->offset, range->size,
			  range->instructions },
			region->bytes + (range->start - region->address),
			item->who.thread,
			time,
			pace * (double)sl_item_range_weight(item, i),
		};

		sheet->path_instructions += range->instructions;
		if (sheet->path_instructions > MAX_PATH) {
			sheet->path.count = 0;
			break;
		}
		if (!sl_vec_push(&sheet->path, timed))
			return false;
		time += timed.length;
	}
	return true;
}

static enum sl_status look_for_access(struct sl_consumer *consumer, const struct sl_item *item,
				      struct sl_error *err)
{
	(void)err;
	SL_CONTAINER_OF(consumer, struct sl_sheet, access_finder)->has_accesses |=
		sl_sample_is_access(item->sample);
	return SL_OK;
}

static void watch(struct sl_sheet *sheet, unsigned int parts)
{
	struct sl_stacks *stacks = &sheet->picture.stacks;

	if (parts & SL_SHEET_TIMELINE) {
		sheet->intervals.most_traced = TRACED_INTERVALS;
		sheet->intervals.most_sampled = SAMPLED_INTERVALS;
		sl_trace_windows_init(&sheet->windows, MAX_WINDOW_GROUPS);
		sl_stacks_watch(stacks, &sheet->windows.observer);
	}
	if (parts & SL_SHEET_EXAMPLES) {
		sl_examples_init(&sheet->examples, sheet->picture.timeline.calls.budget);
		sl_stacks_watch(stacks, &sheet->examples.observer);
	}
	if (parts & SL_SHEET_ACCESSES) {
		sheet->access_finder =
			(struct sl_consumer){ SL_ITEMS_SAMPLES, .take = look_for_access };
		sl_analysis_add_consumer(&sheet->picture.analysis, &sheet->access_finder);
	}
	if (parts & SL_SHEET_PATH) {
		sheet->path_observer =
			(struct sl_observer){ .ran = add_to_path, .needs_ranges = true };
		sl_stacks_watch(stacks, &sheet->path_observer);
	}
}

enum sl_status sl_sheet_new(const struct sl_export *request, const char *event, unsigned int parts,
			    struct sl_sheet **made, struct sl_error *err)
{
	const struct sl_export_format needs = {
		.max_calls = parts & SL_SHEET_TIMELINE ? request->max_calls : 0,
		.has_listings = parts & SL_SHEET_HITS,
	};
	struct sl_sheet *sheet = *made = calloc(1, sizeof(*sheet));

	if (!sheet)
		return sl_fail_memory(err);
	sheet->input = *request->input;
	sheet->request = *request;
	sheet->request.input = &sheet->input;
	SL_TRY(sl_picture_init(&sheet->picture, &sheet->request, &needs, event, err));
	sheet->picture.stacks.tree.threads = &sheet->picture.analysis.threads;
	sheet->picture.stacks.intervals = &sheet->intervals;
	watch(sheet, parts);
	return SL_OK;
}

/* Examples may be among the longest calls already, or inside each other. */
static enum sl_status add_examples(struct sl_sheet *sheet, struct sl_error *err)
{
	sl_slice_list *calls = &sheet->picture.timeline.calls.kept;
	size_t kept = 0;

	SL_TRY(sl_examples_finish(&sheet->examples, calls, err));
	sl_vec_sort(calls, sl_slices_in_order);
	SL_VEC_EACH(call, calls)
		if (!kept || sl_slices_in_order(&calls->items[kept - 1], call) != 0 ||
		    calls->items[kept - 1].function != call->function)
			calls->items[kept++] = *call;
	calls->count = kept;
	return SL_OK;
}

static int most_self_first(const void *left, const void *right)
{
	const struct sl_function_tally *a = left, *b = right;

	return a->tally.self.weight != b->tally.self.weight
		       ? SL_COMPARE(b->tally.self.weight, a->tally.self.weight)
		       : SL_COMPARE(a->function, b->function);
}

enum sl_status sl_sheet_read(struct sl_sheet *sheet, const struct sl_sheet *earlier,
			     struct sl_error *err)
{
	if (sheet->whole)
		sheet->origin = sheet->whole->origin;
	SL_TRY(sl_picture_read(&sheet->picture, earlier ? &earlier->picture : NULL, err));
	SL_TRY(sl_trace_windows_finish(&sheet->windows, err));
	if (sheet->whole)
		return SL_OK;
	sheet->origin = sheet->picture.timeline.start;
	SL_TRY(add_examples(sheet, err));
	SL_TRY(sl_calltree_tally(&sheet->picture.stacks.tree, SL_ALL_FUNCTIONS, NULL,
				 &sheet->ranked, err));
	sl_vec_sort(&sheet->ranked, most_self_first);
	/* The page knows the labels by their numbers, and then the costliest get the shortest. */
	for (uint32_t label = SL_LABEL_ALL; label <= SL_LABEL_OMITTED; label++)
		sl_sheet_number(sheet, label);
	SL_VEC_EACH(row, &sheet->ranked)
		sl_sheet_number(sheet, row->function);
	return SL_OK;
}

void sl_sheet_free(struct sl_sheet *sheet)
{
	if (!sheet)
		return;
	sl_intervals_free(&sheet->intervals);
	sl_examples_free(&sheet->examples);
	sl_trace_windows_free(&sheet->windows);
	sl_picture_free(&sheet->picture);
	sl_vec_free(&sheet->path);
	sl_vec_free(&sheet->ranked);
	sl_vec_free(&sheet->functions);
	sl_vec_free(&sheet->threads);
	sl_vec_free(&sheet->function_numbers);
	sl_vec_free(&sheet->thread_numbers);
	sl_map_free(&sheet->by_identity);
	sl_map_free(&sheet->by_title);
	free(sheet);
}

/* Numbers */

/* What is the same in every analysis of a capture, as they share its images. */
static struct sl_key identify(const struct sl_function *function, struct sl_buffer *text)
{
	const char *name = function->inlined ? function->inlined : function->name;

	sl_buffer_add64(text, (uintptr_t)function->image);
	sl_buffer_add64(text, (uintptr_t)function->symbol);
	sl_buffer_add64(text, function->source.line);
	if (function->source.file)
		sl_buffer_add(text, function->source.file, strlen(function->source.file) + 1);
	if (!function->symbol)
		sl_buffer_add(text, name, strlen(name));
	return (struct sl_key){ sl_buffer_text(text), text->size };
}

int64_t sl_sheet_find(const struct sl_sheet *sheet, const struct sl_function *function)
{
	struct sl_buffer text = { 0 };
	const struct sl_map_entry *entry =
		sl_map_find_key(&sheet->by_identity, identify(function, &text));

	sl_buffer_free(&text);
	return entry ? (int64_t)entry->value - 1 : -1;
}

static uint32_t add_function(struct sl_sheet *sheet, uint32_t function)
{
	struct sl_buffer text = { 0 };
	struct sl_map_entry *entry = sl_map_insert_key(
		&sheet->by_identity, identify(sl_sheet_function(sheet, function), &text));

	sheet->failed |= text.failed || !entry || !sl_vec_push(&sheet->functions, function);
	if (entry)
		entry->value = sheet->functions.count;
	sl_buffer_free(&text);
	return (uint32_t)sheet->functions.count;
}

uint32_t sl_sheet_number(struct sl_sheet *sheet, uint32_t function)
{
	uint32_t *known;

	if (!sl_vec_extend(&sheet->function_numbers, (size_t)function + 1)) {
		sheet->failed = true;
		return SL_LABEL_OMITTED;
	}
	known = &sheet->function_numbers.items[function];
	if (!*known && sheet->whole)
		*known =
			(uint32_t)(sl_sheet_find(sheet->whole, sl_sheet_function(sheet, function)) +
				   1);
	else if (!*known)
		*known = add_function(sheet, function);
	return *known ? *known - 1 : SL_LABEL_OMITTED;
}

/* The call tree tells threads apart by their titles, so the page does too. */
static uint32_t find_thread(struct sl_sheet *sheet, uint32_t thread)
{
	const struct sl_thread_text title =
		sl_thread_title(&sheet->picture.analysis.threads.all.items[thread]);
	struct sl_map_entry *entry;

	if (sheet->whole) {
		entry = sl_map_find_key(&sheet->whole->by_title, sl_text_key(title.text));
		return entry ? (uint32_t)entry->value : 0;
	}
	entry = sl_map_insert_key(&sheet->by_title, sl_text_key(title.text));
	if (entry && !entry->value && sl_vec_push(&sheet->threads, thread))
		entry->value = sheet->threads.count;
	sheet->failed |= !entry || !entry->value;
	return entry ? (uint32_t)entry->value : 0;
}

uint32_t sl_sheet_thread(struct sl_sheet *sheet, uint32_t thread)
{
	uint32_t *known;

	if (!sl_vec_extend(&sheet->thread_numbers, (size_t)thread + 1)) {
		sheet->failed = true;
		return 0;
	}
	known = &sheet->thread_numbers.items[thread];
	if (!*known)
		*known = find_thread(sheet, thread);
	return *known ? *known - 1 : 0;
}

/* Names */

/* Empty if the title says it all, or if there is no more @room. */
static json_t *whole_title_of(struct sl_sheet *sheet, const struct sl_function *function,
			      size_t *room)
{
	const size_t size = strlen(function->whole_title);

	if (strcmp(function->whole_title, function->title) == 0)
		return json_string("");
	if (size > *room) {
		sheet->shortened++;
		return json_string("");
	}
	*room -= size;
	return sl_page_whole_text(sheet->page, function->whole_title);
}

static void put_functions(struct sl_sheet *sheet, json_t **images)
{
	struct sl_page *page = sheet->page;
	struct sl_map numbers = { 0 }; /* Of the images, plus one. */
	size_t room = MAX_NAME_BYTES;

	sl_page_open_list(page, "functions");
	SL_VEC_EACH(number, &sheet->functions) {
		const struct sl_function *function = sl_sheet_function(sheet, *number);
		struct sl_map_entry *image = sl_map_insert(&numbers, (uintptr_t)function->image);

		if (image && !image->value && function->image) {
			sl_json_append(images, sl_page_text(page, function->image->name));
			image->value = json_array_size(*images);
		}
		SL_PAGE_ROW(page, sl_page_whole_text(page, function->title),
			    image ? json_integer((json_int_t)image->value - 1) : NULL,
			    whole_title_of(sheet, function, &room),
			    json_integer(function->inlined != NULL));
	}
	sl_page_close_list(page);
	sl_map_free(&numbers);
}

void sl_sheet_put_names(struct sl_sheet *sheet)
{
	const struct sl_thread_entry *threads = sheet->picture.analysis.threads.all.items;
	json_t *images = json_array();

	put_functions(sheet, &images);
	sl_page_set(sheet->page, "images", images);
	sl_page_open_list(sheet->page, "threads");
	SL_VEC_EACH(thread, &sheet->threads)
		sl_page_add(sheet->page,
			    sl_page_text(sheet->page, sl_thread_title(&threads[*thread]).text));
	sl_page_close_list(sheet->page);
}
