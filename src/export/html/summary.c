/* Where the capture was made, its totals, and what it lost. */
#include "export/html/sheet.h"

#include "base/text.h"

#define MAX_MISSING 10

static void put_source(struct sl_page *page, const struct sl_stacks *stacks)
{
	const struct sl_account *account = &stacks->analysis->account;
	const struct sl_origin *origin = &account->origin;
	struct sl_buffer text = { 0 };

	sl_buffer_printf(&text, "%s ", sl_stacks_event(stacks) ? "Sampled" : "Traced");
	if (account->captures > 1)
		sl_buffer_printf(&text, "in %zu captures, one of them ", account->captures);
	if (origin->board && origin->untimed && !origin->core)
		sl_buffer_printf(&text, "on the virtual board %s, with timing off", origin->board);
	else if (origin->board)
		sl_buffer_printf(&text, "on the virtual board %s, whose time is %s", origin->board,
				 sl_statement_of_model(account, "modelled").text);
	else
		sl_buffer_printf(&text, "on %s",
				 origin->host ? origin->host : "an unnamed machine");
	sl_page_set(page, "source", text.failed ? NULL : sl_page_text(page, text.data));
	sl_buffer_free(&text);
}

static void put_fact(struct sl_page *page, const char *label, uint64_t value, const char *form,
		     const char *note)
{
	SL_PAGE_ROW(page, json_string(label), sl_json_number(value), json_string(form),
		    sl_page_text(page, note));
}

static void put_facts(struct sl_page *page, const struct sl_picture *picture, size_t functions,
		      const char *unit)
{
	const struct sl_stacks *stacks = &picture->stacks;
	const struct sl_timeline *timeline = &picture->timeline;
	const struct sl_weighting *weighting = &stacks->analysis->weighting;
	const bool partial = sl_account_reasons(&stacks->analysis->account);
	const char *accuracy = partial ? "in part of the run" : "exact";
	uint64_t calls = 0, gaps = sl_account_gaps(&stacks->analysis->account);

	SL_VEC_EACH(node, &stacks->tree.nodes)
		calls += node->tally.calls;
	sl_page_open_list(page, "facts");
	if (sl_stacks_event(stacks)) {
		put_fact(page, "Total", sl_calltree_total(&stacks->tree),
			 sl_counts_time(sl_stacks_event(stacks)) ? "time" : "count", unit);
		put_fact(page, "Samples",
			 stacks->tree.nodes.items[SL_CALLTREE_ROOT].tally.total.samples, "count",
			 "stand for that total");
	} else {
		put_fact(page, sl_weighting_counted(weighting, true),
			 sl_calltree_total(&stacks->tree), "count",
			 weighting->by_cycles ? unit : accuracy);
		put_fact(page, "Calls", calls, "count", accuracy);
	}
	if (sl_stacks_have_time(stacks))
		put_fact(page, "Time",
			 timeline->end ? timeline->end - timeline->start : stacks->duration, "time",
			 sl_stacks_clock(stacks).text);
	put_fact(page, "Functions", functions, "count",
		 sl_stacks_event(stacks) ? "were seen" : "ran");
	if (!sl_stacks_event(stacks))
		put_fact(page, "Trace", stacks->analysis->account.trace_bytes, "bytes",
			 "of CoreSight packets");
	put_fact(page, "Gaps", gaps, gaps || !partial ? "loss" : "count",
		 gaps	   ? "see What is missing, below"
		 : partial ? "in the part that is here"
			   : "in the capture");
	sl_page_close_list(page);
}

static void put_loss(struct sl_page *page, const char *label, uint64_t count, const char *meaning)
{
	SL_PAGE_ROW(page, json_string(label), sl_json_number(count), json_string(meaning));
}

static void put_losses(struct sl_page *page, const struct sl_stacks *stacks)
{
	const struct sl_account *account = &stacks->analysis->account;
	const uint64_t *gaps = account->total.gaps;

	sl_page_open_list(page, "losses");
	put_loss(page, "Lost", gaps[SL_GAP_LOST],
		 "A buffer wrapped, or the kernel dropped records");
	put_loss(page, "Corrupt", gaps[SL_GAP_CORRUPT],
		 "The data is damaged, or does not fit the code");
	if (sl_stacks_event(stacks)) {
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
	sl_page_close_list(page);
}

static void put_statement(struct sl_page *page, const struct sl_account *account)
{
	const char *verdict = sl_account_has_loss(account)  ? "loss"
			      : sl_account_reasons(account) ? "partial"
							    : "whole";

	sl_page_set(page, "verdict", json_string(verdict));
	sl_page_set(page, "statement", sl_page_text(page, sl_statement_of(account).text));
}

static void put_notes(struct sl_sheet *sheet)
{
	const struct sl_account *account = &sheet->picture.analysis.account;
	struct sl_page *page = sheet->page;

	sl_page_open_list(page, "notes");
	if (!sl_selects_all(&sheet->input.selection))
		sl_page_add(
			page,
			json_string(
				"only a selected part is shown; gaps and trace are the whole capture's"));
	for (size_t i = 0; i < SL_MIN(account->missing.count, MAX_MISSING); i++)
		sl_page_add(page, sl_page_text(page, sl_missing_reason(
							     account, &account->missing.items[i])));
	if (sheet->picture.timeline.on_cpu.left_out)
		sl_page_add(
			page,
			json_sprintf("the timeline leaves out the %s shortest turns on a CPU",
				     sl_text_number(sheet->picture.timeline.on_cpu.left_out).text));
	if (sheet->shortened)
		sl_page_add(
			page,
			json_sprintf("%s functions that ran little have only their shortened names",
				     sl_text_number(sheet->shortened).text));
	if (sheet->unlisted)
		sl_page_add(page, json_sprintf("the %s functions that ran least have no listing",
					       sl_text_number(sheet->unlisted).text));
	sl_page_close_list(page);
}

static json_t *device_json(struct sl_page *page, const struct sl_device *device)
{
	json_t *outputs = json_array();

	SL_VEC_EACH(output, &device->outputs)
		sl_json_append(&outputs, json_integer(output->to));
	return json_pack("{s:i, s:o, s:s, s:o}", "cpu", device->cpu, "name",
			 sl_page_text(page, device->name), "kind", device->kind->title, "outputs",
			 outputs);
}

enum sl_status sl_sheet_put_devices(struct sl_sheet *sheet, struct sl_export *request,
				    struct sl_error *err)
{
	const char *board = sheet->picture.analysis.account.origin.board;
	const struct sl_topology *topology = NULL;
	struct sl_error why;

	/* The board may have been a file on another machine. */
	if (board && request->find_topology &&
	    request->find_topology(request, board, &topology, &why) != SL_OK)
		SL_TRY(sl_pass_shortage(&why, err));
	sl_page_open_list(sheet->page, "devices");
	for (size_t i = 0; topology && i < topology->devices.count; i++)
		sl_page_add(sheet->page, device_json(sheet->page, &topology->devices.items[i]));
	sl_page_close_list(sheet->page);
	return SL_OK;
}

static size_t count_real_functions(const struct sl_sheet *sheet)
{
	size_t count = 0;

	SL_VEC_EACH(row, &sheet->ranked) {
		const struct sl_function *function = sl_sheet_function(sheet, row->function);

		count += function->image && !function->inlined;
	}
	return count;
}

void sl_sheet_put_summary(struct sl_sheet *sheet)
{
	const struct sl_stacks *stacks = &sheet->picture.stacks;
	struct sl_page *page = sheet->page;
	char unit[512];

	snprintf(unit, sizeof(unit), "%.200s%.250s", sl_stacks_unit(stacks),
		 sl_analysis_weight_note(stacks->analysis).text);
	sl_page_set(page, "title", sl_page_text(page, sheet->picture.title));
	sl_page_set(page, "unit", sl_page_text(page, unit));
	sl_page_set(page, "isSampled", json_boolean(sl_stacks_event(stacks)));
	put_source(page, stacks);
	put_statement(page, &stacks->analysis->account);
	put_facts(page, &sheet->picture, count_real_functions(sheet), unit);
	put_losses(page, stacks);
	put_notes(sheet);
}
