#include "export/html_summary.h"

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

void sl_html_summary(struct sl_page *page, const struct sl_picture *picture, size_t functions)
{
	const struct sl_stacks *stacks = &picture->stacks;
	char unit[512];

	snprintf(unit, sizeof(unit), "%.200s%.250s", sl_stacks_unit(stacks),
		 sl_analysis_weight_note(stacks->analysis).text);
	sl_page_set(page, "title", sl_page_text(page, picture->title));
	sl_page_set(page, "unit", sl_page_text(page, unit));
	sl_page_set(page, "countsCalls", json_boolean(!sl_stacks_event(stacks)));
	put_source(page, stacks);
	put_statement(page, &stacks->analysis->account);
	put_facts(page, picture, functions, unit);
	put_losses(page, stacks);
}
