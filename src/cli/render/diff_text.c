/* A diff for the terminal, and the words that its other forms share. */
#include "analysis/queries/blame.h"
#include "analysis/source/frames.h"
#include "cli/render/diff_output.h"
#include "cli/render/rows.h"

bool cli_diff_passed(const struct cli_comparison *comparison)
{
	SL_VEC_EACH(verdict, &comparison->verdicts)
		if (!verdict->passed)
			return false;
	return comparison->refusal.status == SL_OK;
}

static bool either_is(const struct sl_event_diff *event, enum sl_figure_kind kind)
{
	return event->sides[SL_BEFORE]->kind == kind || event->sides[SL_AFTER]->kind == kind;
}

const char *cli_diff_worth(const struct sl_diff *diff, const struct sl_event_diff *event)
{
	const struct sl_account *before = diff->sides[SL_BEFORE].account;
	const struct sl_account *after = diff->sides[SL_AFTER].account;
	const bool on_board = before->any_modelled || after->any_modelled;

	if (either_is(event, SL_SAMPLED))
		return on_board ? "estimated from samples on a virtual board"
				: "estimated from samples";
	if (either_is(event, SL_SCALED))
		return event->modelled ? "modelled, and scaled from a part of the run"
				       : "scaled from a part of the run";
	if (event->modelled)
		return "modelled";
	if (either_is(event, SL_COUNTED))
		return before->any_real || after->any_real ? "measured" : "exact";
	if (strcmp(sl_diff_event_name(event), SL_INSTRUCTIONS) != 0)
		return "as the traces count them";
	return sl_account_reasons(before) || sl_account_reasons(after) ? "in what was traced"
								       : "exact";
}

struct cli_figure cli_diff_growth(const uint64_t counts[SL_BOTH_SIDES])
{
	struct cli_figure figure;

	if (!counts[SL_BEFORE] == !counts[SL_AFTER])
		snprintf(figure.text, sizeof(figure.text), "%+.*f%%",
			 sl_growth(counts) < 1000 ? 2 : 0, sl_growth(counts));
	else
		snprintf(figure.text, sizeof(figure.text), counts[SL_AFTER] ? "new" : "gone");
	return figure;
}

void cli_diff_describe_origins(const struct sl_diff *diff, struct sl_buffer *text)
{
	const char *mismatch = sl_diff_mismatch(diff);
	bool modelled = false;

	SL_VEC_EACH(event, &diff->events)
		modelled |= event->modelled;
	if (mismatch)
		sl_buffer_printf(text,
				 "The %s differ: the earlier figures are %s, and the later are %s.",
				 mismatch, sl_diff_origin(&diff->sides[SL_BEFORE]).text,
				 sl_diff_origin(&diff->sides[SL_AFTER]).text);
	else if (modelled)
		sl_buffer_printf(
			text, "Both sides' figures are %s.",
			sl_statement_of_model(diff->sides[SL_AFTER].account, "modelled").text);
}

static void add_title(struct sl_buffer *text, const char *before, const struct sl_diff_row *row,
		      cli_name_writer *put_name)
{
	struct sl_buffer title = { 0 };

	sl_diff_row_title(row, &title);
	sl_buffer_printf(text, "%s", before);
	put_name(text, sl_buffer_text(&title));
	cli_buffer_free(&title);
}

static void add_blame(struct sl_buffer *text, const struct sl_event_diff *event,
		      cli_name_writer *put_name)
{
	const struct sl_diff_row *self = sl_blame_self(event), *caller = sl_blame_caller(event);

	if (!self)
		return;
	add_title(text, "; ", self, put_name);
	sl_buffer_printf(text, " grew most, by %s", cli_count(sl_change_size(self->self)).text);
	if (caller && caller != self)
		add_title(text, ", and most of the growth is under ", caller, put_name);
}

void cli_diff_describe_excess(const struct sl_limit_verdict *verdict, struct sl_buffer *text,
			      cli_name_writer *put_name)
{
	put_name(text, sl_diff_event_name(verdict->event));
	if (verdict->limit->function) {
		sl_buffer_printf(text, " in ");
		put_name(text, verdict->limit->function);
	}
	if (verdict->count[SL_BEFORE])
		sl_buffer_printf(text, " grew by %.4g%%", sl_growth(verdict->count));
	else
		sl_buffer_printf(text, " grew from 0 to %s",
				 cli_count(verdict->count[SL_AFTER]).text);
	sl_buffer_printf(text, ", which is above the limit of %g%%", verdict->limit->percent);
	if (!verdict->limit->function)
		add_blame(text, verdict->event, put_name);
}

static void print_figures(const uint64_t counts[SL_BOTH_SIDES])
{
	const double percent = sl_growth(counts);

	printf("%15s %15s %s%15s %10s%s  ", cli_count(counts[SL_BEFORE]).text,
	       cli_count(counts[SL_AFTER]).text,
	       percent == 0 ? "" : cli_paint(percent > 0 ? CLI_RED : CLI_GREEN),
	       cli_change(counts[SL_BEFORE], counts[SL_AFTER]).text, cli_diff_growth(counts).text,
	       cli_paint(CLI_PLAIN));
}

static void print_row(const struct sl_diff_row *row)
{
	const struct sl_baseline_row *about = row->about;
	struct sl_buffer name = { 0 };

	print_figures(row->shown);
	if (about->at.file) {
		sl_describe_line(&name, about->at);
		sl_buffer_printf(&name, "  ");
	}
	sl_diff_row_title(row, &name);
	cli_put_text(stdout, sl_buffer_text(&name));
	cli_buffer_free(&name);
	if (about->inlined)
		cli_mark_inlined();
	if (strcmp(about->image, SL_UNKNOWN) != 0) {
		printf("  %s(", cli_paint(CLI_DIM));
		cli_put_text(stdout, about->image);
		printf(")%s", cli_paint(CLI_PLAIN));
	}
	putchar('\n');
}

static void print_heading(const char *name, const char *worth, const char *view)
{
	putchar('\n');
	cli_heading("%15s %15s %15s %10s  %s%s%s%s", "Before", "After", "Change", "", name,
		    *worth ? ", " : "", worth, view);
}

static void print_event(const struct cli_comparison *comparison, const struct sl_event_diff *event)
{
	const struct sl_diff *diff = &comparison->diff;
	const struct sl_diff_rows *rows = sl_diff_table(diff, event);
	const char *name = sl_diff_event_name(event);

	print_heading(
		!either_is(event, SL_SAMPLED) && strcmp(name, SL_INSTRUCTIONS) == 0 ? "Instructions"
										    : name,
		cli_diff_worth(diff, event), diff->view == SL_DIFF_TOTAL ? ", with callees" : "");
	print_figures(event->count);
	if (rows->changed)
		puts("in all");
	else
		printf("in all, and no %s differs\n",
		       diff->view == SL_DIFF_LINES ? "line" : "function");
	for (size_t i = 0; i < cli_top_rows(comparison->rows, rows->changed); i++)
		print_row(&rows->all.items[i]);
	cli_put_rest(comparison->rows, rows->changed);
	if (event->flattened)
		puts(CLI_DIFF_FLATTENED);
}

static void print_counts(const struct sl_diff *diff)
{
	print_heading("Event", "", "");
	SL_VEC_EACH(event, &diff->events) {
		print_figures(event->count);
		cli_put_text(stdout, sl_diff_event_name(event));
		printf(", %s\n", cli_diff_worth(diff, event));
	}
}

void cli_diff_print(const struct cli_comparison *comparison)
{
	const struct sl_diff *diff = &comparison->diff;
	struct sl_buffer origins = { 0 };

	cli_diff_describe_origins(diff, &origins);
	if (origins.size)
		puts(origins.data);
	cli_buffer_free(&origins);
	if (!diff->events.items[0].has_functions)
		print_counts(diff);
	SL_VEC_EACH(event, &diff->events)
		if (event->has_functions)
			print_event(comparison, event);
}
