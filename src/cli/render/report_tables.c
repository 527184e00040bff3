/* The tables of a report. */
#include "cli/render/report.h"

#include "base/shorten.h"
#include "cli/render/columns.h"
#include "cli/render/rows.h"

#define BAR_WIDTH 12

struct table {
	const struct sl_measure *measure;
	enum sl_grouping by;
	sl_ranking ranking;
	size_t rows;
	int count_width, name_width;
	bool with_total;
};

static struct cli_figure count_of(struct sl_share share)
{
	return cli_count(sl_cost_count(share.self));
}

/* The few titles that are longer than a name can be stick out of their column. */
static int width_of(const struct sl_function *function)
{
	return (int)SL_MIN(sl_name_width(function->title), SL_NAME_WIDTH);
}

static void measure_columns(struct table *table, const char *count_title)
{
	table->count_width = (int)strlen(count_title);
	table->name_width = (int)strlen("Function");
	for (size_t i = 0; i < table->rows; i++) {
		const struct sl_rank *rank = &table->ranking.items[i];

		table->count_width =
			SL_MAX(table->count_width, (int)strlen(count_of(rank->share).text));
		table->name_width =
			SL_MAX(table->name_width, rank->function ? width_of(rank->function) : 0);
	}
}

static void print_titles(struct table *table)
{
	static const char *const titles[SL_GROUPINGS] = { "Function", "Image", "Thread", "CPU" };
	const struct sl_measure *measure = table->measure;
	const char *count_title = measure->sum.samples ? "Samples"
				  : measure->event     ? "Cycles"
						       : "Instructions";

	measure_columns(table, count_title);
	printf("\n%s%7s %*s%s %*s  ", cli_paint(CLI_BOLD), table->with_total ? "Self" : "Share",
	       BAR_WIDTH, "", table->with_total ? "   Total" : "", table->count_width, count_title);
	if (table->by == SL_BY_FUNCTION)
		printf("%-*s  Image", table->name_width, titles[table->by]);
	else
		fputs(titles[table->by], stdout);
	printf("%s\n", cli_paint(CLI_PLAIN));
}

static void print_function(const struct table *table, const struct sl_rank *rank)
{
	cli_put_text(stdout, rank->function->title);
	printf("%*s  %s", table->name_width - width_of(rank->function), "", cli_paint(CLI_DIM));
	cli_put_text(stdout, sl_image_name(rank->image));
	fputs(cli_paint(CLI_PLAIN), stdout);
}

static void print_name(const struct table *table, const struct sl_rank *rank)
{
	if (rank->function) {
		print_function(table, rank);
	} else if (table->by == SL_BY_IMAGE) {
		cli_put_text(stdout, sl_image_name(rank->image));
		if (rank->image && rank->image->problem && !rank->image->symbols.functions.count &&
		    table->measure->event && rank->image->is.kind == SL_IMAGE_FILE)
			fputs("  (not found, so no symbols; see --sysroot)", stdout);
	} else if (rank->thread && rank->thread->tid != SL_NO_THREAD) {
		cli_put_text(stdout, rank->thread->name);
		printf("%s%d/%d", rank->thread->name[0] ? " " : "", rank->thread->pid,
		       rank->thread->tid);
	} else if (rank->cpu != SL_NO_CPU) {
		printf("%d", rank->cpu);
	} else {
		fputs(SL_UNKNOWN, stdout);
	}
}

static void print_row(const struct table *table, const struct sl_rank *rank)
{
	uint64_t largest = table->ranking.items[0].share.self.weight;

	printf("%6.2f%% %s", cli_percent(rank->share.self.weight, table->measure->sum.weight),
	       cli_paint(CLI_CYAN));
	cli_put_bar(stdout, largest ? (double)rank->share.self.weight / (double)largest : 0,
		    BAR_WIDTH);
	fputs(cli_paint(CLI_PLAIN), stdout);
	if (table->with_total)
		printf(" %6.2f%%", cli_percent(rank->share.total, table->measure->sum.weight));
	printf(" %*s  ", table->count_width, count_of(rank->share).text);
	print_name(table, rank);
	putchar('\n');
}

static void print_rest(const struct table *table)
{
	struct sl_share rest = { 0 };

	for (size_t i = table->rows; i < table->ranking.count; i++)
		sl_cost_add(&rest.self, table->ranking.items[i].share.self);
	printf("%s%6.2f%% %*s%s %*s  %s more; --top 0 shows all%s\n", cli_paint(CLI_DIM),
	       cli_percent(rest.self.weight, table->measure->sum.weight), BAR_WIDTH, "",
	       table->with_total ? "        " : "", table->count_width, count_of(rest).text,
	       cli_count(table->ranking.count - table->rows).text, cli_paint(CLI_PLAIN));
}

static void print_table(struct table *table)
{
	print_titles(table);
	for (size_t i = 0; i < table->rows; i++)
		print_row(table, &table->ranking.items[i]);
	if (table->rows < table->ranking.count)
		print_rest(table);
}

/* Unasked, there is no table of CPUs, nor one of a single thread. */
static bool is_wanted(const struct cli_tables *tables, const struct table *table)
{
	if (!cli_row_filter_fits(&tables->filter, table->by))
		return false;
	if (tables->groupings)
		return tables->groupings & SL_BIT(table->by);
	return table->by <= SL_BY_IMAGE || (table->by == SL_BY_THREAD && table->ranking.count > 1);
}

static enum sl_status print_measure(const struct sl_profile *profile,
				    const struct sl_measure *measure,
				    const struct cli_tables *tables, struct sl_error *err)
{
	struct table table = { .measure = measure };
	enum sl_status status = SL_OK;

	for (table.by = 0; status == SL_OK && table.by < SL_GROUPINGS; table.by++) {
		status = sl_rank_measure(profile, measure, table.by, &table.ranking, err);
		cli_filter_ranking(&tables->filter, table.by, measure->sum.weight, &table.ranking);
		table.rows = cli_top_rows(tables->rows, table.ranking.count);
		table.with_total = measure->has_stacks && table.by <= SL_BY_IMAGE;
		if (status == SL_OK && is_wanted(tables, &table))
			print_table(&table);
	}
	sl_vec_free(&table.ranking);
	return status;
}

/* In the order of the trace's instructions, or else of the first event. */
static enum sl_status print_side_by_side(const struct sl_profile *profile,
					 const struct cli_tables *tables, struct sl_error *err)
{
	const bool has_trace = profile->traced.sum.weight;
	const struct sl_measure *first = has_trace ? &profile->traced : profile->sampled.items;
	sl_ranking ranking = { 0 };
	const enum sl_status status =
		sl_rank_measure(profile, first, SL_BY_FUNCTION, &ranking, err);

	cli_filter_ranking(&tables->filter, SL_BY_FUNCTION, first->sum.weight, &ranking);
	putchar('\n');
	cli_heading("%s%s Function", has_trace ? "  Instructions " : "",
		    cli_column_titles(profile).text);
	for (size_t i = 0; status == SL_OK && i < cli_top_rows(tables->rows, ranking.count); i++) {
		const struct sl_rank *rank = &ranking.items[i];
		const struct sl_columns columns =
			sl_profile_columns_at(profile, SL_BY_FUNCTION, rank->index);

		if (has_trace)
			printf("%14s ", count_of(rank->share).text);
		printf("%s ", cli_column_figures(profile, &columns).text);
		cli_put_function(rank->function);
		putchar('\n');
	}
	sl_vec_free(&ranking);
	return status;
}

enum sl_status cli_print_tables(const struct sl_profile *profile, const struct cli_tables *tables,
				struct sl_error *err)
{
	if (sl_profile_columns(profile) && !tables->event &&
	    (!tables->groupings || tables->groupings & SL_BIT(SL_BY_FUNCTION)))
		SL_TRY(print_side_by_side(profile, tables, err));
	if (profile->cycles.event) {
		printf("\nEvent    cycles: %s, as the trace counts them\n",
		       cli_count(profile->cycles.sum.weight).text);
		SL_TRY(print_measure(profile, &profile->cycles, tables, err));
	}
	if (profile->traced.sum.weight && !tables->event)
		SL_TRY(print_measure(profile, &profile->traced, tables, err));
	SL_VEC_EACH(measure, &profile->sampled) {
		if (!measure->sum.samples ||
		    (tables->event && !sl_names_event(tables->event, measure->event)))
			continue;
		fputs("\nEvent    ", stdout);
		cli_put_text(stdout, measure->event);
		printf(": %s sample%s, standing for %s\n", cli_count(measure->sum.samples).text,
		       cli_plural(measure->sum.samples),
		       (sl_counts_time(measure->event) ? cli_duration
						       : cli_count)(measure->sum.weight)
			       .text);
		SL_TRY(print_measure(profile, measure, tables, err));
	}
	return SL_OK;
}
