#include "export/html/html.h"

#include "export/destination.h"
#include "export/html/sheet.h"

#define MAX_CALLS	 50000
#define MAX_WEIGHTS	 12
#define LISTING_BYTES	 (4 * SL_MIB) /* For the first weight. The others share as much again. */
#define MAX_ANSWER_CALLS 20000

struct sl_html {
	struct sl_export request;
	bool is_served;
	/* One for each weight; then those of the baseline, or NULL where it lacks that weight. */
	SL_VEC(struct sl_sheet *) sheets;
	size_t weights;
	struct sl_lister lister;
	struct sl_page page;
};

/* Reading */

static const char *event_of(const struct sl_sheet *sheet)
{
	return sl_weighting_name(&sheet->picture.analysis.weighting);
}

/* *@sheet is the list's to free. */
static enum sl_status add_sheet(struct sl_html *html, const char *event, unsigned int parts,
				struct sl_sheet **sheet, struct sl_error *err)
{
	if (!sl_vec_push(&html->sheets, NULL))
		return sl_fail_memory(err);
	SL_TRY(sl_sheet_new(&html->request, event, parts, sl_vec_last(&html->sheets), err));
	*sheet = *sl_vec_last(&html->sheets);
	(*sheet)->page = &html->page;
	return SL_OK;
}

/* A sheet after the first may well be empty, as when the selected part has no such samples. */
static enum sl_status read_or_drop(struct sl_html *html, const struct sl_sheet *first,
				   struct sl_error *err)
{
	struct sl_sheet **sheet = sl_vec_last(&html->sheets);
	enum sl_status status;

	(*sheet)->input.log = NULL;
	status = sl_sheet_read(*sheet, first, err);
	if (status != SL_E_NOT_FOUND)
		return status;
	sl_sheet_free(*sheet);
	*sheet = NULL;
	return SL_OK;
}

static enum sl_status add_weight(struct sl_html *html, const char *event, unsigned int parts,
				 struct sl_error *err)
{
	struct sl_sheet *sheet;

	SL_VEC_EACH(each, &html->sheets)
		if (event_of(*each) && sl_names_event(event, event_of(*each)))
			return SL_OK;
	if (html->sheets.count == MAX_WEIGHTS)
		return SL_OK;
	SL_TRY(add_sheet(html, event, parts, &sheet, err));
	SL_TRY(read_or_drop(html, html->sheets.items[0], err));
	html->sheets.count -= !*sl_vec_last(&html->sheets);
	return SL_OK;
}

static enum sl_status read_weights(struct sl_html *html, struct sl_error *err)
{
	const struct sl_input *input = html->request.input;
	const struct sl_weighting cycles = { .wanted = SL_CYCLES };
	/* Each capture has a clock of its own, so several have no timeline. */
	const unsigned int parts =
		SL_SHEET_HITS | (input->count == 1 ? SL_SHEET_TIMELINE | SL_SHEET_EXAMPLES : 0);
	const struct sl_capture *capture;
	struct sl_sheet *first;

	SL_TRY(add_sheet(html, html->request.event, parts | SL_SHEET_ACCESSES, &first, err));
	first->picture.analysis.keeps_captures = input->count == 1;
	first->picture.analysis.weighting.shows_others = input->count == 1;
	SL_TRY(sl_sheet_read(first, NULL, err));
	if (html->request.event || input->count != 1)
		return SL_OK;
	capture = first->picture.analysis.captures.items[0];
	if (sl_weighting_wants_cycles(&cycles, capture))
		SL_TRY(add_weight(html, SL_CYCLES, parts, err));
	SL_VEC_EACH(event, &capture->events)
		if (event->samples)
			SL_TRY(add_weight(html, event->name, parts, err));
	return SL_OK;
}

/* Threads and times are one capture's own, so the selection is not for the baseline. */
static enum sl_status read_baseline(struct sl_html *html, struct sl_error *err)
{
	for (size_t i = 0; i < html->weights; i++) {
		struct sl_sheet *sheet;

		SL_TRY(add_sheet(html, event_of(html->sheets.items[i]), 0, &sheet, err));
		sheet->input.paths = &html->request.baseline;
		sheet->input.count = 1;
		sheet->input.selection = (struct sl_selection){ 0 };
		sheet->picture.analysis.keeps_captures = !i;
		SL_TRY(i ? read_or_drop(html, html->sheets.items[html->weights], err)
			 : sl_sheet_read(sheet, NULL, err));
		if (!i && !event_of(sheet) != !event_of(html->sheets.items[0]))
			return sl_fail(
				err, SL_E_INVALID,
				"%s has no trace to compare with; pick an event that both have with --event",
				html->request.baseline);
	}
	return SL_OK;
}

/* Writing */

static enum sl_status put_sheet(struct sl_html *html, size_t index, struct sl_error *err)
{
	struct sl_sheet *sheet = html->sheets.items[index];
	const size_t bytes = index ? LISTING_BYTES / SL_MAX(html->weights - 1, 1) : LISTING_BYTES;

	sl_page_set(&html->page, "sheet", sl_json_number(index));
	sl_sheet_put_tree(sheet);
	sl_sheet_put_timeline(sheet);
	sl_sheet_put_lengths(sheet);
	if (index < html->weights)
		sl_sheet_put_top_down(sheet);
	if (index < html->weights && !html->is_served)
		SL_TRY(sl_sheet_put_listings(sheet, &html->lister, bytes, err));
	sl_sheet_put_names(sheet);
	sl_sheet_put_summary(sheet);
	return sheet->failed ? sl_fail_memory(err) : SL_OK;
}

static enum sl_status fill(struct sl_html *html, struct sl_export *request, struct sl_error *err)
{
	struct sl_page *page = &html->page;

	SL_TRY(read_weights(html, err));
	html->weights = html->sheets.count;
	if (request->baseline)
		SL_TRY(read_baseline(html, err));
	sl_page_set(page, "isServed", json_boolean(html->is_served));
	sl_page_open_list(page, "weights");
	for (size_t i = 0; i < html->weights; i++)
		sl_page_add(
			page,
			sl_page_text(page, sl_stacks_unit(&html->sheets.items[i]->picture.stacks)));
	sl_page_close_list(page);
	SL_TRY(sl_sheet_put_memory(html->sheets.items[0], err));
	SL_TRY(sl_sheet_put_devices(html->sheets.items[0], request, err));
	for (size_t i = 0; i < html->sheets.count; i++)
		if (html->sheets.items[i])
			SL_TRY(put_sheet(html, i, err));
	SL_TRY(sl_buffer_check(&page->data, err));
	return sl_images_check(request->input->read.images, err);
}

enum sl_status sl_html_new(struct sl_export *request, bool is_served, struct sl_html **made,
			   struct sl_error *err)
{
	struct sl_html *html = malloc(sizeof(*html));
	enum sl_status status;

	if (!html)
		return sl_fail_memory(err);
	*html = (struct sl_html){
		*request,
		is_served,
		.lister = { .sources = { .folder = request->source_folder,
					 .log = request->input->log },
			    .no_inline = request->input->no_inline },
	};
	if (!request->max_calls)
		html->request.max_calls = MAX_CALLS;
	status = fill(html, request, err);
	if (status == SL_OK)
		*made = html;
	else
		sl_html_free(html);
	return status;
}

const struct sl_account *sl_html_account(const struct sl_html *html)
{
	return &html->sheets.items[0]->picture.analysis.account;
}

enum sl_status sl_html_write(const struct sl_html *html, FILE *out, struct sl_error *err)
{
	return sl_page_write(&html->page, html->is_served, out, err);
}

/* The first sheet of a capture has it open for the others, so it goes last. */
void sl_html_free(struct sl_html *html)
{
	if (!html)
		return;
	while (html->sheets.count)
		sl_sheet_free(html->sheets.items[--html->sheets.count]);
	sl_vec_free(&html->sheets);
	sl_lister_free(&html->lister);
	sl_page_free(&html->page);
	free(html);
}

/* Answering */

/* An answer never reaches beyond what the user selected for the whole page. */
static void narrow(struct sl_selection *selection, const struct sl_sheet *whole,
		   const struct sl_html_question *question, int32_t *tid)
{
	const uint64_t until = sl_weight_sum(whole->origin, question->until);
	const struct sl_thread_entry *thread;

	if (question->until) {
		selection->from =
			SL_MAX(selection->from, sl_weight_sum(whole->origin, question->from));
		selection->until = selection->until ? SL_MIN(selection->until, until) : until;
	}
	if (!question->thread)
		return;
	thread = &whole->picture.analysis.threads.all
			  .items[whole->threads.items[question->thread - 1]];
	*tid = thread->tid;
	if (thread->tid != SL_NO_THREAD) {
		selection->pids = (sl_id_list){ 0 };
		selection->tids = (sl_id_list){ tid, 1, 1 };
	} else if (thread->cpu != SL_NO_CPU) {
		selection->cpus = (struct sl_cpuset){ 0 };
		sl_cpuset_add(&selection->cpus, (int)thread->cpu);
	}
}

static enum sl_status put_answer(struct sl_html *html, struct sl_sheet *sheet,
				 const struct sl_html_question *question, struct sl_error *err)
{
	if (question->function)
		return sl_sheet_put_listing(sheet, &html->lister, (uint32_t)question->function - 1,
					    err);
	sl_sheet_put_tree(sheet);
	sl_sheet_put_timeline(sheet);
	SL_TRY(sl_sheet_put_path(sheet, &html->lister, err));
	return sheet->failed ? sl_fail_memory(err) : SL_OK;
}

static enum sl_status answer_of_part(struct sl_html *html, const struct sl_html_question *question,
				     struct sl_page *page, struct sl_error *err)
{
	const struct sl_sheet *whole = html->sheets.items[question->sheet];
	struct sl_export request = html->request;
	struct sl_sheet *part;
	enum sl_status status;
	int32_t tid;

	request.max_calls = MAX_ANSWER_CALLS;
	status = sl_sheet_new(
		&request, event_of(whole),
		question->function ? SL_SHEET_HITS : SL_SHEET_TIMELINE | SL_SHEET_PATH, &part, err);
	if (status == SL_OK) {
		part->whole = whole;
		part->page = page;
		part->picture.stacks.optional = true;
		part->input.log = NULL;
		part->input.progress = (struct sl_progress){ 0 };
		narrow(&part->input.selection, whole, question, &tid);
		status = sl_sheet_read(part, html->sheets.items[0], err);
	}
	if (status == SL_OK)
		status = put_answer(html, part, question, err);
	sl_sheet_free(part);
	return status;
}

enum sl_status sl_html_answer(struct sl_html *html, const struct sl_html_question *question,
			      struct sl_buffer *answer, struct sl_error *err)
{
	struct sl_sheet *whole =
		question->sheet < html->weights ? html->sheets.items[question->sheet] : NULL;
	struct sl_page page = { 0 };
	enum sl_status status;

	if (!whole || question->thread > whole->threads.count ||
	    question->function > whole->functions.count ||
	    (question->until && question->until <= question->from))
		return sl_fail(err, SL_E_INVALID, "the capture has no such part; reload the page");
	if (question->function && !question->until && !question->thread) {
		whole->page = &page;
		status = put_answer(html, whole, question, err);
		whole->page = &html->page;
	} else {
		status = answer_of_part(html, question, &page, err);
	}
	*answer = page.data;
	sl_buffer_free(&page.scratch);
	return status == SL_OK ? sl_buffer_check(answer, err) : status;
}

/* The file */

static enum sl_status write_file(struct sl_export *request, struct sl_error *err)
{
	struct sl_html *html = NULL;
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	status = sl_html_new(request, false, &html, err);
	if (status == SL_OK)
		status = sl_html_write(html, out.stream, err);
	if (status == SL_OK)
		status = sl_export_commit(request, &out, err);
	if (status == SL_OK)
		sl_export_note_losses(request, sl_html_account(html));
	sl_output_discard(&out);
	sl_html_free(html);
	return status;
}

const struct sl_export_format sl_export_html = {
	.name = "html",
	.summary = "a report in one page: flame graph, timeline and source",
	.text_start = "^<!DOCTYPE html>\n",
	.takes_event = true,
	.takes_baseline = true,
	.has_title = true,
	.max_calls = MAX_CALLS,
	.has_listings = true,
	.write = write_file,
};
