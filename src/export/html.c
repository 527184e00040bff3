/* The report as one page: the files in page/, around the data that page/common.js describes. */
#include <inttypes.h>

#include "analysis/listing.h"
#include "base/text.h"
#include "export/page.h"
#include "export/picture.h"

/* These keep the page under 20 MB. */
#define MAX_CALLS	  50000
#define MAX_NODES	  100000
#define MAX_FUNCTIONS	  20000
#define MAX_MISSING	  10
#define MAX_TEXT	  300 /* Bytes of a name or a line. */
#define MAX_LISTING_BYTES (4 * SL_MIB)

struct page {
	struct sl_buffer out, scratch;
	const struct sl_picture *picture;
	const struct sl_stacks *stacks;
	const struct sl_calltree *tree;
	sl_tallies functions;		  /* Those that the page names, by self. */
	SL_VEC(uint32_t) numbers;	  /* The page's number for each function, plus one; or 0. */
	SL_VEC(uint32_t) labels;	  /* Numbered after the functions. */
	SL_VEC(struct sl_image *) images; /* Of the functions, in their order. */
	uint64_t lightest;		  /* Lighter stacks are left out. */
	size_t unlisted, unnamed;
	struct sl_error shortage;
	bool failed;
};

/* Every value is followed by a comma, which the end of its list takes back. */
#define PUT(page, ...) sl_buffer_printf(&(page)->out, __VA_ARGS__)

static void end_list(struct page *page, char bracket)
{
	if (page->out.size && page->out.data[page->out.size - 1] == ',')
		page->out.size--;
	PUT(page, "%c,", bracket);
}

/* With no "<" in it, nothing can end the script element that holds the data. */
static void put_text(struct page *page, const char *text)
{
	const char *at;

	sl_buffer_clear(&page->scratch);
	sl_text_escape(&page->scratch, text ? text : "");
	PUT(page, "\"");
	for (at = sl_buffer_text(&page->scratch);
	     *at && (at - page->scratch.data < MAX_TEXT || (*at & 0xc0) == 0x80); at++) {
		if (strchr("<\"\\", *at))
			PUT(page, "\\u%04x", *at);
		else
			sl_buffer_add(&page->out, at, 1);
	}
	PUT(page, "%s\",", *at ? "…" : "");
	page->failed |= page->scratch.failed;
}

static void put_member(struct page *page, const char *key, const char *text)
{
	PUT(page, "\"%s\":", key);
	put_text(page, text);
}

/* Summary */

static void put_source(struct page *page)
{
	const struct sl_account *account = &page->stacks->account;
	const struct sl_origin *origin = &account->origin;
	struct sl_buffer text = { 0 };

	sl_buffer_printf(&text, "%s ", page->stacks->event ? "Sampled" : "Traced");
	if (account->captures > 1)
		sl_buffer_printf(&text, "in %zu captures, one of them ", account->captures);
	if (origin->board)
		sl_buffer_printf(&text, "on the virtual board %s, whose time is modelled",
				 origin->board);
	else
		sl_buffer_printf(&text, "on %s",
				 origin->host ? origin->host : "an unnamed machine");
	put_member(page, "source", sl_buffer_text(&text));
	page->failed |= text.failed;
	sl_buffer_free(&text);
}

static void put_fact(struct page *page, const char *label, uint64_t value, const char *form,
		     const char *note)
{
	PUT(page, "[\"%s\",%" PRIu64 ",\"%s\",", label, value, form);
	put_text(page, note);
	end_list(page, ']');
}

static void put_facts(struct page *page)
{
	const struct sl_stacks *stacks = page->stacks;
	const struct sl_timeline *timeline = &page->picture->timeline;
	uint64_t calls = 0, gaps = sl_account_gaps(&stacks->account);

	SL_VEC_EACH(node, &page->tree->nodes)
		calls += node->calls;
	PUT(page, "\"facts\":[");
	if (stacks->event) {
		put_fact(page, "Samples", sl_calltree_total(page->tree), "count", stacks->event);
	} else {
		put_fact(page, "Instructions", sl_calltree_total(page->tree), "count", "exact");
		put_fact(page, "Calls", calls, "count", "exact");
	}
	put_fact(page, "Time", timeline->end ? timeline->end - timeline->start : stacks->duration,
		 "time", sl_clock_name(stacks->clock));
	put_fact(page, "Functions", page->functions.count + page->unnamed, "count",
		 stacks->event ? "were seen" : "ran");
	if (!stacks->event)
		put_fact(page, "Trace", stacks->account.trace_bytes, "bytes",
			 "of CoreSight packets");
	put_fact(page, "Gaps", gaps, "loss",
		 gaps			    ? "see What is missing, below"
		 : stacks->account.windowed ? "but traced in windows"
					    : "in the capture");
	end_list(page, ']');
}

static void put_loss(struct page *page, const char *label, uint64_t count, const char *meaning)
{
	PUT(page, "[\"%s\",%" PRIu64 ",\"%s\"],", label, count, meaning);
}

static void put_losses(struct page *page)
{
	const struct sl_account *account = &page->stacks->account;
	const uint64_t *gaps = account->total.gaps;

	PUT(page, "\"losses\":[");
	put_loss(page, "Lost", gaps[SL_GAP_LOST],
		 "A buffer wrapped, or the kernel dropped records");
	put_loss(page, "Corrupt", gaps[SL_GAP_CORRUPT],
		 "The data is damaged, or does not fit the code");
	if (page->stacks->event) {
		put_loss(page, "Throttled", account->losses.throttles,
			 "The kernel paused the sampling");
	} else {
		put_loss(page, "Overflow", gaps[SL_GAP_OVERFLOW], "The tracer could not keep up");
		put_loss(page, "No image", gaps[SL_GAP_NO_IMAGE],
			 "Code ran that could not be read");
		put_loss(
			page, "Unread", account->unclaimed_bytes + account->losses.missing_trace,
			"Bytes of trace that no known tracer sent, or that the recorder did not keep");
	}
	end_list(page, ']');
}

static void put_notes(struct page *page)
{
	const struct sl_account *account = &page->stacks->account;
	struct sl_buffer text = { 0 };

	PUT(page, "\"notes\":[");
	if (!sl_selects_all(&page->picture->request->input->selection))
		put_text(page,
			 "only a selected part is shown; gaps and trace are the whole capture's");
	if (account->filtered && !page->stacks->event)
		put_text(page, "only the addresses that a filter let through were traced");
	sl_timeline_omissions(&page->picture->timeline, &text);
	if (text.size)
		put_text(page, text.data);
	for (size_t i = 0; i < SL_MIN(account->missing.count, MAX_MISSING); i++)
		put_text(page, sl_missing_reason(&account->missing.items[i]));
	if (page->lightest)
		PUT(page, "\"the flame graph leaves out stacks of fewer than %" PRIu64 " %s\",",
		    page->lightest, sl_stacks_unit(page->stacks));
	if (page->unnamed)
		PUT(page, "\"the %s functions with the least totals are not named\",",
		    sl_text_number(page->unnamed).text);
	if (page->unlisted)
		PUT(page, "\"the %s functions that ran least have no listing\",",
		    sl_text_number(page->unlisted).text);
	end_list(page, ']');
	page->failed |= text.failed;
	sl_buffer_free(&text);
}

/* Functions and stacks */

static int most_self_first(const void *left, const void *right)
{
	const struct sl_function_tally *a = left, *b = right;

	return a->self.count != b->self.count ? SL_COMPARE(b->self.count, a->self.count)
					      : SL_COMPARE(a->function, b->function);
}

static bool number_functions(struct page *page)
{
	if (!sl_vec_extend(&page->numbers, page->tree->functions.all.count) ||
	    sl_calltree_tally(page->tree, SL_ALL_FUNCTIONS, NULL, &page->functions, NULL) != SL_OK)
		return false;
	for (size_t i = page->functions.count; i-- > 0;)
		if (!sl_calltree_function(page->tree, page->functions.items[i].function)->image)
			sl_vec_remove(&page->functions, i);
	page->unnamed = page->functions.count - SL_MIN(page->functions.count, MAX_FUNCTIONS);
	page->functions.count -= page->unnamed;
	sl_vec_sort(&page->functions, most_self_first);
	for (uint32_t i = 0; i < page->functions.count; i++)
		page->numbers.items[page->functions.items[i].function] = i + 1;
	for (uint32_t i = 0; i < page->numbers.count && page->labels.count < MAX_FUNCTIONS; i++) {
		if (sl_calltree_function(page->tree, i)->image)
			continue;
		if (!sl_vec_push(&page->labels, i))
			return false;
		page->numbers.items[i] = (uint32_t)(page->functions.count + page->labels.count);
	}
	return true;
}

static uint32_t number_of(const struct page *page, uint32_t function)
{
	return page->numbers.items[page->numbers.items[function] ? function : SL_LABEL_OMITTED] - 1;
}

static size_t image_number(struct page *page, struct sl_image *image)
{
	for (size_t i = 0; i < page->images.count; i++)
		if (page->images.items[i] == image)
			return i;
	page->failed |= !sl_vec_push(&page->images, image);
	return page->images.count - 1;
}

static void put_functions(struct page *page)
{
	PUT(page, "\"functions\":[");
	SL_VEC_EACH(tally, &page->functions) {
		const struct sl_function *function =
			sl_calltree_function(page->tree, tally->function);

		PUT(page, "[");
		put_text(page, function->name);
		PUT(page, "%zu,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],",
		    image_number(page, function->image), tally->self.count, tally->total.count,
		    tally->calls);
	}
	SL_VEC_EACH(label, &page->labels) {
		PUT(page, "[");
		put_text(page, sl_calltree_function(page->tree, *label)->name);
		PUT(page, "-1,0,0,0],");
	}
	end_list(page, ']');
	PUT(page, "\"images\":[");
	SL_VEC_EACH(image, &page->images)
		put_text(page, (*image)->name);
	end_list(page, ']');
}

static size_t count_nodes(const struct sl_calltree *tree, uint64_t lightest)
{
	size_t count = 0;

	SL_VEC_EACH(node, &tree->nodes)
		count += node->total.count >= lightest;
	return count;
}

static void put_tree(struct page *page)
{
	while (count_nodes(page->tree, page->lightest) > MAX_NODES)
		page->lightest = SL_MAX(2 * page->lightest, 2);
	PUT(page, "\"tree\":[");
	SL_VEC_EACH(node, &page->tree->nodes)
		if (node->total.count >= page->lightest)
			PUT(page, "[%u,%u,%" PRIu64 "],", node->depth,
			    number_of(page, node->function), node->total.count);
	end_list(page, ']');
}

static void put_rows(struct page *page, const char *key, const sl_rows *rows, bool in_hex)
{
	PUT(page, "\"%s\":[", key);
	SL_VEC_EACH(row, rows) {
		if (row->kind == SL_ROW_CAPTION)
			PUT(page, "[-1,\"\",");
		else if (row->kind == SL_ROW_CONTEXT)
			PUT(page, "[-2,\"%" PRIu64 "\",", row->place);
		else
			PUT(page,
			    in_hex ? "[%" PRIu64 ",\"%" PRIx64 "\","
				   : "[%" PRIu64 ",\"%" PRIu64 "\",",
			    row->count, row->place);
		put_text(page, row->text);
		put_text(page, row->aside);
		end_list(page, ']');
	}
	end_list(page, ']');
}

/* Leaves the listing out if it would end after @limit. */
static void put_listing(struct page *page, struct sl_lister *lister, uint32_t function,
			size_t limit)
{
	struct sl_listing listing = { 0 };
	size_t start = page->out.size;
	enum sl_status status = sl_listing_make(lister, sl_calltree_function(page->tree, function),
						&page->picture->hits, &listing, NULL);

	page->failed |= status == SL_E_MEMORY;
	if (status == SL_OK) {
		PUT(page, "\"%u\":{", number_of(page, function));
		put_rows(page, "source", &listing.source, false);
		put_rows(page, "assembly", &listing.assembly, true);
		end_list(page, '}');
	}
	sl_listing_free(&listing);
	if (page->out.size > limit) {
		page->out.size = start;
		page->unlisted++;
	}
}

static void put_listings(struct page *page)
{
	struct sl_lister lister = { .sources.folder = page->picture->request->source_folder };
	size_t limit = page->out.size + MAX_LISTING_BYTES;

	PUT(page, "\"listings\":{");
	SL_VEC_EACH(tally, &page->functions) {
		/* One huge function need not end the list, but a second shows that it is full. */
		if (page->unlisted > 1)
			page->unlisted++;
		else if (sl_calltree_function(page->tree, tally->function)->symbol)
			put_listing(page, &lister, tally->function, limit);
	}
	end_list(page, '}');
	sl_lister_check(&lister, &page->shortage);
	sl_lister_free(&lister);
}

/* Time, and the board */

static void put_timeline(struct page *page)
{
	const struct sl_timeline *timeline = &page->picture->timeline;

	PUT(page,
	    "\"timeline\":{\"clock\":\"%s\",\"start\":%" PRIu64 ",\"length\":%" PRIu64
	    ",\"threads\":[",
	    sl_clock_name(page->stacks->clock), timeline->start, timeline->end - timeline->start);
	SL_VEC_EACH(runner, &page->stacks->runners)
		put_text(page,
			 sl_timeline_has(timeline, runner) ? sl_runner_name(runner).text : "");
	end_list(page, ']');
	PUT(page, "\"stints\":[");
	SL_VEC_EACH(stint, &timeline->stints.kept)
		PUT(page, "[%" PRIu64 ",%" PRIu64 ",%d,%u],", stint->start - timeline->start,
		    stint->length, stint->cpu, stint->runner);
	end_list(page, ']');
	PUT(page, "\"calls\":[");
	SL_VEC_EACH(call, &timeline->calls.kept)
		PUT(page, "[%" PRIu64 ",%" PRIu64 ",%u,%u,%u],", call->start - timeline->start,
		    call->length, call->depth, number_of(page, call->function), call->runner);
	end_list(page, ']');
	PUT(page, "\"marks\":[");
	SL_VEC_EACH(mark, &timeline->marks)
		PUT(page, "[%" PRIu64 ",%d,%u,\"%s\",%d],", mark->time - timeline->start,
		    mark->runner.cpu, mark->runner.index, sl_mark_name(mark),
		    mark->kind == SL_MARK_GAP);
	end_list(page, ']');
	end_list(page, '}');
}

static void put_devices(struct page *page)
{
	struct sl_export *request = page->picture->request;
	const char *board = page->stacks->account.origin.board;
	const struct sl_topology *topology = NULL;
	struct sl_error why;

	/* The board may have been a file on another machine. */
	if (board && request->find_topology &&
	    request->find_topology(request, board, &topology, &why) != SL_OK)
		sl_pass_shortage(&why, &page->shortage);
	PUT(page, "\"devices\":[");
	for (size_t i = 0; topology && i < topology->devices.count; i++) {
		const struct sl_device *device = &topology->devices.items[i];

		PUT(page, "{\"cpu\":%d,", device->cpu);
		put_member(page, "name", device->name);
		put_member(page, "kind", device->kind->title);
		PUT(page, "\"outputs\":[");
		SL_VEC_EACH(output, &device->outputs)
			PUT(page, "%d,", output->to);
		end_list(page, ']');
		end_list(page, '}');
	}
	end_list(page, ']');
}

static void put_data(struct page *page)
{
	PUT(page, "{\"countsCalls\":%s,", page->stacks->event ? "false" : "true");
	put_member(page, "title", page->picture->title);
	put_source(page);
	put_member(page, "unit", sl_stacks_unit(page->stacks));
	put_facts(page);
	put_losses(page);
	put_functions(page);
	put_tree(page);
	put_listings(page);
	put_timeline(page);
	put_devices(page);
	put_notes(page);
	end_list(page, '}');
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	struct page page = { .picture = picture,
			     .stacks = &picture->stacks,
			     .tree = &picture->stacks.tree };

	if (number_functions(&page))
		put_data(&page);
	page.failed |= page.out.failed || !page.out.size;
	if (!page.failed && page.shortage.status == SL_OK)
		sl_page_write(out, page.out.data, page.out.size - 1);
	sl_buffer_free(&page.out);
	sl_buffer_free(&page.scratch);
	sl_vec_free(&page.functions);
	sl_vec_free(&page.numbers);
	sl_vec_free(&page.labels);
	sl_vec_free(&page.images);
	SL_TRY(sl_pass_shortage(&page.shortage, err));
	return page.failed ? sl_fail_memory(err) : SL_OK;
}

const struct sl_export_format sl_export_html = {
	.name = "html",
	.summary = "a report in one page: flame graph, timeline and source",
	.draw = draw,
	.max_calls = MAX_CALLS,
	.has_listings = true,
};
