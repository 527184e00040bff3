/* A diff as GitHub's Markdown, for a pull request. All text from outside is inside code spans. */
#include "analysis/source/frames.h"
#include "base/text.h"
#include "cli/render/diff_output.h"

/*
 * Only a backquote ends a code span, and in a table a bar ends its cell. A table takes "\|" for a
 * bar, but renderers disagree on that after a backslash.
 */
static void add_span(struct sl_buffer *out, const char *text, bool in_table)
{
	struct sl_buffer plain = { 0 };
	char last = 0;

	sl_text_escape(&plain, *text ? text : " ");
	sl_buffer_printf(out, "`");
	for (const char *at = sl_buffer_text(&plain); *at; last = *at++) {
		if (*at == '`' || (*at == '|' && last == '\\'))
			sl_buffer_printf(out, "\\x%02x", *at);
		else
			sl_buffer_printf(out, "%s%c", in_table && *at == '|' ? "\\" : "", *at);
	}
	sl_buffer_printf(out, "`");
	cli_buffer_free(&plain);
}

static void add_name(struct sl_buffer *out, const char *name)
{
	add_span(out, name, false);
}

static void add_figures(struct sl_buffer *out, const uint64_t counts[SL_BOTH_SIDES])
{
	sl_buffer_printf(out, " | %s | %s | %s | %s |\n", cli_count(counts[SL_BEFORE]).text,
			 cli_count(counts[SL_AFTER]).text,
			 cli_change(counts[SL_BEFORE], counts[SL_AFTER]).text,
			 cli_diff_growth(counts).text);
}

static void start_table(struct sl_buffer *out, const char *first, const char *second)
{
	sl_buffer_printf(out,
			 "\n| %s | %s | Before | After | Change | |\n|---|---|--:|--:|--:|--:|\n",
			 first, second);
}

static void add_outcome(struct sl_buffer *out, const struct cli_comparison *comparison)
{
	sl_buffer_printf(out, "### Performance%s\n",
			 !comparison->has_limits       ? ""
			 : comparison->refusal.status  ? ": not judged"
			 : cli_diff_passed(comparison) ? ": passed"
						       : ": failed");
	if (comparison->refusal.status) {
		sl_buffer_printf(out, "\nThe reason: ");
		add_name(out, comparison->refusal.message);
		sl_buffer_printf(out, "\n");
	}
	SL_VEC_EACH(verdict, &comparison->verdicts) {
		if (verdict->passed)
			continue;
		sl_buffer_printf(out, "\n- ");
		cli_diff_describe_excess(verdict, out, add_name);
		sl_buffer_printf(out, ".\n");
	}
}

static void add_summary(struct sl_buffer *out, const struct cli_comparison *comparison)
{
	const struct sl_diff *diff = &comparison->diff;

	start_table(out, "Event", "Limit");
	SL_VEC_EACH(event, &diff->events) {
		sl_buffer_printf(out, "| ");
		add_span(out, sl_diff_event_name(event), true);
		sl_buffer_printf(out, ", %s | ", cli_diff_worth(diff, event));
		SL_VEC_EACH(verdict, &comparison->verdicts)
			if (verdict->event == event && !verdict->limit->function)
				sl_buffer_printf(out, "%g%%", verdict->limit->percent);
		add_figures(out, event->count);
	}
	SL_VEC_EACH(verdict, &comparison->verdicts) {
		if (!verdict->limit->function)
			continue;
		sl_buffer_printf(out, "| ");
		add_span(out, sl_diff_event_name(verdict->event), true);
		sl_buffer_printf(out, " in ");
		add_span(out, verdict->limit->function, true);
		sl_buffer_printf(out, " | %g%%", verdict->limit->percent);
		add_figures(out, verdict->count);
	}
}

static void add_row(struct sl_buffer *out, const struct sl_diff_row *row)
{
	struct sl_buffer title = { 0 }, line = { 0 };

	sl_diff_row_title(row, &title);
	if (row->about->at.file)
		sl_describe_line(&line, row->about->at);
	sl_buffer_printf(out, "| ");
	add_span(out, sl_buffer_text(&title), true);
	sl_buffer_printf(out, "%s | ", row->about->inlined ? " (inlined)" : "");
	add_span(out, line.size ? line.data : row->about->image, true);
	add_figures(out, row->shown);
	cli_buffer_free(&title);
	cli_buffer_free(&line);
}

static void add_event(struct sl_buffer *out, const struct cli_comparison *comparison,
		      const struct sl_event_diff *event)
{
	const struct sl_diff *diff = &comparison->diff;
	const struct sl_diff_rows *rows = sl_diff_table(diff, event);
	const size_t shown = cli_top_rows(comparison->rows, rows->changed);

	if (!shown)
		return;
	sl_buffer_printf(out, "\n#### What changed in ");
	add_name(out, sl_diff_event_name(event));
	sl_buffer_printf(out, "\n");
	start_table(out, diff->view == SL_DIFF_TOTAL ? "Function, with callees" : "Function",
		    diff->view == SL_DIFF_LINES ? "Line" : "Image");
	for (size_t i = 0; i < shown; i++)
		add_row(out, &rows->all.items[i]);
	if (shown < rows->changed)
		sl_buffer_printf(out, "\n%s more changed.\n",
				 cli_count(rows->changed - shown).text);
	if (event->flattened)
		sl_buffer_printf(out, "\n" CLI_DIFF_FLATTENED "\n");
}

static void add_note(struct sl_buffer *out, const char *start, const char *text)
{
	sl_buffer_printf(out, "\n%s", start);
	add_name(out, text);
	sl_buffer_printf(out, "\n");
}

static void add_notes(struct sl_buffer *out, const struct sl_diff *diff)
{
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (sl_account_has_loss(diff->sides[side].account))
			add_note(out,
				 side == SL_BEFORE ? "The earlier run is " : "The later run is ",
				 sl_statement_of(diff->sides[side].account).text);
	if (sl_diff_mismatch(diff))
		add_note(out, "The earlier figures are ",
			 sl_diff_origin(&diff->sides[SL_BEFORE]).text);
	add_note(out, sl_diff_mismatch(diff) ? "The later figures are " : "Figures are ",
		 sl_diff_origin(&diff->sides[SL_AFTER]).text);
}

void cli_diff_print_markdown(const struct cli_comparison *comparison)
{
	struct sl_buffer out = { 0 };

	add_outcome(&out, comparison);
	add_summary(&out, comparison);
	SL_VEC_EACH(event, &comparison->diff.events)
		add_event(&out, comparison, event);
	add_notes(&out, &comparison->diff);
	fputs(sl_buffer_text(&out), stdout);
	cli_buffer_free(&out);
}
