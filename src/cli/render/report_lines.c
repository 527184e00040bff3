/* A report's table of source lines. */
#include "analysis/source/frames.h"
#include "analysis/source/lines.h"
#include "cli/render/columns.h"
#include "cli/render/json_objects.h"
#include "cli/render/report.h"
#include "cli/render/rows.h"

/* Per cent of all. Below these, an inlined line gets no row, unless all rows are wanted. */
#define LEAST_TOTAL	   0.5 /* Of the user's own. */
#define LEAST_LIBRARY_SELF 2.0
#define MAX_INDENT	   8

struct table {
	const struct sl_profile *profile;
	const struct sl_functions *functions;
	uint64_t all, rows;
	bool has_inlining;
	/* For each level: how many rows have been printed for the lines around it. */
	int indents[SL_MAX_INLINE_DEPTH + 1];
};

static void print_cost(const struct table *table, struct sl_cost cost)
{
	printf("%6.2f%% %14s ", cli_percent(cost.weight, table->all),
	       cli_count(sl_cost_count(cost)).text);
}

static bool deserves_row(const struct table *table, const struct sl_line_count *line,
			 const struct sl_source_frame *frame)
{
	if (!line->level)
		return true;
	if (sl_is_library_source(frame->at.file))
		return table->rows
			       ? cli_percent(line->self.weight, table->all) >= LEAST_LIBRARY_SELF
			       : line->self.weight > 0;
	return !table->rows || cli_percent(line->total.weight, table->all) >= LEAST_TOTAL;
}

static void print_line(struct table *table, const struct sl_line_count *line)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_line_frames(table->functions, line, frames);
	const bool shown = deserves_row(table, line, frames);
	struct sl_buffer text = { 0 };

	table->indents[line->level + 1] = table->indents[line->level] + shown;
	if (!shown)
		return;
	if (table->has_inlining)
		print_cost(table, line->total);
	print_cost(table, line->self);
	fputs(cli_column_figures(table->profile, &line->total_columns).text, stdout);
	printf(" %*s", 2 * SL_MIN(table->indents[line->level], MAX_INDENT), "");
	if (depth)
		sl_describe_line(&text, frames->at);
	sl_buffer_printf(&text, "%s in ", depth ? "" : "no line information");
	if (line->level)
		sl_describe_function(&text, &frames->function);
	cli_put_text(stdout, sl_buffer_text(&text));
	if (line->level)
		cli_mark_inlined();
	else
		cli_put_function(sl_function_numbered(table->functions, line->function));
	putchar('\n');
	cli_buffer_free(&text);
}

/* @rows limits the functions' own lines. */
static void print_lines(const struct sl_profile *profile, const sl_line_counts *lines,
			uint64_t rows)
{
	const struct sl_measure *measure = sl_profile_weighed(profile);
	const char *unit = sl_weighting_counted(&profile->analysis->weighting, false);
	struct table table = { profile, &profile->analysis->functions, measure->sum.weight,
			       .rows = rows };
	size_t own = 0;

	SL_VEC_EACH(line, lines)
		table.has_inlining |= line->level > 0;
	cli_start_table(measure->event);
	if (table.has_inlining)
		cli_heading("%7s %14s %7s %14s %s Line", "Total", unit, "Self", unit,
			    cli_column_titles(profile).text);
	else
		cli_heading("%7s %14s %s Line", "Self", unit, cli_column_titles(profile).text);
	SL_VEC_EACH(line, lines) {
		own += !line->level;
		if (cli_top_rows(rows, own) == own)
			print_line(&table, line);
	}
	cli_put_rest(rows, own);
}

static int by_self(const void *left, const void *right)
{
	const struct sl_line_count *a = left, *b = right;

	if (a->self.weight != b->self.weight)
		return SL_COMPARE(b->self.weight, a->self.weight);
	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	return a->function != b->function ? SL_COMPARE(a->function, b->function)
					  : SL_COMPARE(a->level, b->level);
}

/* Each line has all its frames, so it needs no place under another, and the hottest can be first.
 */
static json_t *describe_lines(const struct sl_profile *profile, sl_line_counts *lines)
{
	const struct sl_analysis *analysis = profile->analysis;
	json_t *list = json_array();

	sl_vec_sort(lines, by_self);
	SL_VEC_EACH(line, lines) {
		struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
		const size_t depth = sl_line_frames(&analysis->functions, line, frames);
		json_t *entry = cli_describe_function(
			sl_function_numbered(&analysis->functions, line->function));

		cli_set_self(&entry, analysis, line->self);
		cli_set_total(&entry, analysis, line->total);
		cli_set_columns(&entry, profile, line->self_columns, &line->total_columns);
		sl_json_set(&entry, "frames", cli_describe_inline_stack(frames, depth));
		sl_json_append(&list, entry);
	}
	return list;
}

/* An inlined line goes or stays with the function's own line that it is under. */
static void filter_lines(const struct sl_profile *profile, const struct cli_row_filter *filter,
			 sl_line_counts *lines)
{
	const uint64_t all = sl_profile_weighed(profile)->sum.weight;
	size_t kept = 0;
	bool keeps = false;

	SL_VEC_EACH(line, lines) {
		if (!line->level)
			keeps = cli_keeps_function(filter, &profile->analysis->functions,
						   line->function,
						   cli_percent(line->total.weight, all));
		if (keeps)
			lines->items[kept++] = *line;
	}
	lines->count = kept;
}

enum sl_status cli_show_lines(const struct sl_profile *profile, const struct cli_tables *tables,
			      json_t **json, struct sl_error *err)
{
	struct sl_analysis *analysis = profile->analysis;
	sl_line_counts lines = { 0 };
	enum sl_status status = sl_count_lines(&profile->hits, &analysis->functions,
					       analysis->input->no_inline, &lines, err);

	filter_lines(profile, &tables->filter, &lines);
	if (status == SL_OK && json)
		sl_json_set(json, "lines", describe_lines(profile, &lines));
	else if (status == SL_OK)
		print_lines(profile, &lines, tables->rows);
	sl_vec_free(&lines);
	return status;
}
