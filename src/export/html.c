/* The HTML report's functions, stacks, listings and timeline, cut down to fit one page. */
#include <inttypes.h>

#include "analysis/source/listing.h"
#include "base/text.h"
#include "export/html_summary.h"

/* These keep the page under 20 MB. */
#define MAX_CALLS	  50000
#define MAX_NODES	  100000
#define MAX_FUNCTIONS	  20000
#define MAX_MISSING	  10
#define MAX_NAME_BYTES	  (4 * SL_MIB) /* Of those that titles do not show whole. */
#define MAX_LISTING_BYTES (4 * SL_MIB)

struct report {
	struct sl_page page;
	const struct sl_picture *picture;
	const struct sl_stacks *stacks;
	const struct sl_calltree *tree;
	sl_tallies functions;		  /* Those that the page names, by self. */
	SL_VEC(uint32_t) numbers;	  /* The page's number for each function, plus one; or 0. */
	SL_VEC(uint32_t) labels;	  /* Numbered after the functions. */
	SL_VEC(struct sl_image *) images; /* Of the functions, in their order. */
	uint64_t lightest;		  /* Lighter stacks are left out. */
	size_t unlisted, unnamed, shortened;
	size_t real_functions, name_bytes;
	struct sl_error shortage;
	bool failed;
};

static json_t *text_of(struct report *report, const char *text)
{
	return sl_page_text(&report->page, text);
}

static void add_text(struct report *report, const char *text)
{
	sl_page_add(&report->page, text_of(report, text));
}

static void put_notes(struct report *report)
{
	const struct sl_account *account = &report->picture->analysis.account;
	struct sl_buffer text = { 0 };

	sl_page_open_list(&report->page, "notes");
	if (!sl_selects_all(&report->picture->request->input->selection))
		add_text(report,
			 "only a selected part is shown; gaps and trace are the whole capture's");
	sl_timeline_omissions(&report->picture->timeline, &text);
	if (text.size)
		add_text(report, text.data);
	for (size_t i = 0; i < SL_MIN(account->missing.count, MAX_MISSING); i++)
		add_text(report, sl_missing_reason(account, &account->missing.items[i]));
	if (report->lightest)
		sl_page_add(&report->page,
			    json_sprintf("the flame graph leaves out stacks of fewer than %" PRIu64
					 " %s",
					 report->lightest,
					 sl_stacks_event(report->stacks)
						 ? "events"
						 : sl_stacks_unit(report->stacks)));
	if (report->unnamed)
		sl_page_add(&report->page,
			    json_sprintf("the %s functions with the least totals are not named",
					 sl_text_number(report->unnamed).text));
	if (report->shortened)
		sl_page_add(
			&report->page,
			json_sprintf("%s functions that ran little have only their shortened names",
				     sl_text_number(report->shortened).text));
	if (report->unlisted)
		sl_page_add(&report->page,
			    json_sprintf("the %s functions that ran least have no listing",
					 sl_text_number(report->unlisted).text));
	sl_page_close_list(&report->page);
	report->failed |= text.failed;
	sl_buffer_free(&text);
}

/* Functions and stacks */

static int most_self_first(const void *left, const void *right)
{
	const struct sl_function_tally *a = left, *b = right;

	return a->tally.self.weight != b->tally.self.weight
		       ? SL_COMPARE(b->tally.self.weight, a->tally.self.weight)
		       : SL_COMPARE(a->function, b->function);
}

static bool number_functions(struct report *report)
{
	if (!sl_vec_extend(&report->numbers, report->tree->functions->all.count) ||
	    sl_calltree_tally(report->tree, SL_ALL_FUNCTIONS, NULL, &report->functions, NULL) !=
		    SL_OK)
		return false;
	for (size_t i = report->functions.count; i-- > 0;)
		if (!sl_calltree_function(report->tree, report->functions.items[i].function)->image)
			sl_vec_remove(&report->functions, i);
	SL_VEC_EACH(row, &report->functions)
		report->real_functions +=
			!sl_calltree_function(report->tree, row->function)->inlined;
	report->unnamed = report->functions.count - SL_MIN(report->functions.count, MAX_FUNCTIONS);
	report->functions.count -= report->unnamed;
	sl_vec_sort(&report->functions, most_self_first);
	for (uint32_t i = 0; i < report->functions.count; i++)
		report->numbers.items[report->functions.items[i].function] = i + 1;
	for (uint32_t i = 0; i < report->numbers.count && report->labels.count < MAX_FUNCTIONS;
	     i++) {
		if (sl_calltree_function(report->tree, i)->image)
			continue;
		if (!sl_vec_push(&report->labels, i))
			return false;
		report->numbers.items[i] =
			(uint32_t)(report->functions.count + report->labels.count);
	}
	return true;
}

static uint32_t number_of(const struct report *report, uint32_t function)
{
	return report->numbers
		       .items[report->numbers.items[function] ? function : SL_LABEL_OMITTED] -
	       1;
}

static size_t image_number(struct report *report, struct sl_image *image)
{
	for (size_t i = 0; i < report->images.count; i++)
		if (report->images.items[i] == image)
			return i;
	report->failed |= !sl_vec_push(&report->images, image);
	return report->images.count - 1;
}

/* Empty if the title says it all, or if there is no more room. */
static json_t *whole_title_of(struct report *report, const struct sl_function *function)
{
	const size_t size = strlen(function->whole_title);

	if (strcmp(function->whole_title, function->title) == 0)
		return json_string("");
	if (report->name_bytes + size > MAX_NAME_BYTES) {
		report->shortened++;
		return json_string("");
	}
	report->name_bytes += size;
	return sl_page_whole_text(&report->page, function->whole_title);
}

static void put_functions(struct report *report)
{
	sl_page_open_list(&report->page, "functions");
	SL_VEC_EACH(row, &report->functions) {
		const struct sl_function *function =
			sl_calltree_function(report->tree, row->function);

		SL_PAGE_ROW(&report->page, sl_page_whole_text(&report->page, function->title),
			    sl_json_number(image_number(report, function->image)),
			    sl_json_number(row->tally.self.weight),
			    sl_json_number(row->tally.total.weight),
			    sl_json_number(row->tally.calls), whole_title_of(report, function),
			    json_integer(function->inlined != NULL));
	}
	SL_VEC_EACH(label, &report->labels)
		SL_PAGE_ROW(&report->page,
			    text_of(report, sl_calltree_function(report->tree, *label)->name),
			    json_integer(-1), json_integer(0), json_integer(0), json_integer(0),
			    json_string(""), json_integer(0));
	sl_page_close_list(&report->page);
	sl_page_open_list(&report->page, "images");
	SL_VEC_EACH(image, &report->images)
		add_text(report, (*image)->name);
	sl_page_close_list(&report->page);
}

static size_t count_nodes(const struct sl_calltree *tree, uint64_t lightest)
{
	size_t count = 0;

	SL_VEC_EACH(node, &tree->nodes)
		count += node->tally.total.weight >= lightest;
	return count;
}

static void put_tree(struct report *report)
{
	while (count_nodes(report->tree, report->lightest) > MAX_NODES &&
	       report->lightest < UINT64_MAX)
		report->lightest = SL_MAX(sl_weight_sum(report->lightest, report->lightest), 2);
	sl_page_open_list(&report->page, "tree");
	SL_VEC_EACH(node, &report->tree->nodes)
		if (node->tally.total.weight >= report->lightest)
			SL_PAGE_ROW(&report->page, json_integer(node->depth),
				    json_integer(number_of(report, node->function)),
				    sl_json_number(node->tally.total.weight));
	sl_page_close_list(&report->page);
}

static void put_rows(struct report *report, uint32_t function, const sl_rows *rows,
		     bool is_assembly)
{
	sl_page_open_list(&report->page, "listings.%u.%s", number_of(report, function),
			  is_assembly ? "assembly" : "source");
	SL_VEC_EACH(row, rows) {
		json_t *count = row->kind == SL_ROW_CAPTION ? json_integer(-1)
				: row->kind == SL_ROW_CONTEXT
					? json_integer(-2)
					: sl_json_number(is_assembly ? row->cost.weight
								     : row->total.weight);
		char place[24] = "";

		if (row->kind != SL_ROW_CAPTION)
			snprintf(place, sizeof(place),
				 is_assembly && row->kind != SL_ROW_CONTEXT ? "%" PRIx64
									    : "%" PRIu64,
				 row->place);
		SL_PAGE_ROW(&report->page, count, json_string(place), text_of(report, row->text),
			    text_of(report, row->aside), sl_json_number(row->cost.weight));
	}
	sl_page_close_list(&report->page);
}

/* Leaves the listing out if it would end after @limit. */
static void put_listing(struct report *report, struct sl_lister *lister, uint32_t function,
			size_t limit)
{
	struct sl_listing listing = { 0 };
	size_t start = report->page.data.size;
	enum sl_status status =
		sl_listing_make(lister, sl_calltree_function(report->tree, function),
				&report->picture->profile.hits, &listing, NULL);

	report->failed |= status == SL_E_MEMORY;
	if (status == SL_OK) {
		put_rows(report, function, &listing.source, false);
		put_rows(report, function, &listing.assembly, true);
	}
	sl_listing_free(&listing);
	if (report->page.data.size > limit) {
		report->page.data.size = start;
		report->unlisted++;
	}
}

static void put_listings(struct report *report)
{
	const struct sl_export *request = report->picture->request;
	struct sl_lister lister = { .sources = { .folder = request->source_folder,
						 .log = request->input->log },
				    .no_inline = request->input->no_inline };
	size_t limit = report->page.data.size + MAX_LISTING_BYTES;

	sl_page_set(&report->page, "listings", json_object());
	SL_VEC_EACH(row, &report->functions) {
		/* One huge function need not end the list, but a second shows that it is full. */
		if (report->unlisted > 1)
			report->unlisted++;
		else if (sl_calltree_function(report->tree, row->function)->symbol)
			put_listing(report, &lister, row->function, limit);
	}
	sl_lister_check(&lister, &report->shortage);
	sl_lister_free(&lister);
}

/* Time, and the board */

static void put_timeline(struct report *report)
{
	const struct sl_timeline *timeline = &report->picture->timeline;
	const struct sl_threads *threads = &report->picture->analysis.threads;

	sl_page_set(&report->page, "timeline",
		    json_pack("{s:s, s:o, s:o}", "clock", sl_clock_name(report->stacks->clock),
			      "start", sl_json_number(timeline->start), "length",
			      sl_json_number(timeline->end - timeline->start)));
	sl_page_open_list(&report->page, "timeline.threads");
	for (uint32_t i = 0; i < threads->all.count; i++)
		add_text(report, sl_timeline_has(timeline, i)
					 ? sl_thread_title(&threads->all.items[i]).text
					 : "");
	sl_page_close_list(&report->page);
	sl_page_open_list(&report->page, "timeline.onCpu");
	SL_VEC_EACH(slice, &timeline->on_cpu.kept)
		SL_PAGE_ROW(&report->page, sl_json_number(slice->start - timeline->start),
			    sl_json_number(slice->length), json_integer(slice->cpu),
			    json_integer(slice->thread));
	sl_page_close_list(&report->page);
	sl_page_open_list(&report->page, "timeline.calls");
	SL_VEC_EACH(call, &timeline->calls.kept)
		SL_PAGE_ROW(&report->page, sl_json_number(call->start - timeline->start),
			    sl_json_number(call->length), json_integer(call->depth),
			    json_integer(number_of(report, call->function)),
			    json_integer(call->thread));
	sl_page_close_list(&report->page);
	sl_page_open_list(&report->page, "timeline.marks");
	SL_VEC_EACH(mark, &timeline->marks)
		SL_PAGE_ROW(&report->page, sl_json_number(mark->time - timeline->start),
			    json_integer(mark->who.cpu), json_integer(mark->who.thread),
			    json_string(sl_mark_name(mark)),
			    json_integer(mark->kind == SL_MARK_GAP));
	sl_page_close_list(&report->page);
}

static json_t *device_json(struct report *report, const struct sl_device *device)
{
	json_t *outputs = json_array();

	SL_VEC_EACH(output, &device->outputs)
		sl_json_append(&outputs, json_integer(output->to));
	return json_pack("{s:i, s:o, s:s, s:o}", "cpu", device->cpu, "name",
			 text_of(report, device->name), "kind", device->kind->title, "outputs",
			 outputs);
}

static void put_devices(struct report *report)
{
	struct sl_export *request = report->picture->request;
	const char *board = report->picture->analysis.account.origin.board;
	const struct sl_topology *topology = NULL;
	struct sl_error why;

	/* The board may have been a file on another machine. */
	if (board && request->find_topology &&
	    request->find_topology(request, board, &topology, &why) != SL_OK)
		sl_pass_shortage(&why, &report->shortage);
	sl_page_open_list(&report->page, "devices");
	for (size_t i = 0; topology && i < topology->devices.count; i++)
		sl_page_add(&report->page, device_json(report, &topology->devices.items[i]));
	sl_page_close_list(&report->page);
}

static enum sl_status put_report(struct report *report, FILE *out, struct sl_error *err)
{
	if (!number_functions(report))
		return sl_fail_memory(err);
	sl_html_summary(&report->page, report->picture, report->real_functions);
	put_functions(report);
	put_tree(report);
	put_listings(report);
	put_timeline(report);
	put_devices(report);
	put_notes(report);
	SL_TRY(sl_pass_shortage(&report->shortage, err));
	return report->failed ? sl_fail_memory(err) : sl_page_write(&report->page, out, err);
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	struct report report = { .picture = picture,
				 .stacks = &picture->stacks,
				 .tree = &picture->stacks.tree };
	enum sl_status status = put_report(&report, out, err);

	sl_page_free(&report.page);
	sl_vec_free(&report.functions);
	sl_vec_free(&report.numbers);
	sl_vec_free(&report.labels);
	sl_vec_free(&report.images);
	return status;
}

const struct sl_export_format sl_export_html = {
	.name = "html",
	.summary = "a report in one page: flame graph, timeline and source",
	.text_start = "^<!DOCTYPE html>\n",
	.has_title = true,
	.draw = draw,
	.max_calls = MAX_CALLS,
	.has_listings = true,
};
