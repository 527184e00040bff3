/* The metrics that stat prints for people. */
#include <math.h>

#include "cli/render/stat_output.h"
#include "cli/render/terminal.h"

#define NAME_WIDTH 32

void cli_stat_print_metric(FILE *stream, const struct sl_metric *metric, struct sl_ratio ratio)
{
	/* Those that are neither in a hundred nor in a thousand are mostly far below 1. */
	const int digits = metric->formula->factor == 1 ? 4 : 2;
	struct cli_figure figure = { "<not counted>" };

	if (!isnan(ratio.value))
		snprintf(figure.text, sizeof(figure.text), "%s%.*f", ratio.approximate ? "~" : "",
			 digits, ratio.value);
	fprintf(stream, "%18s  %-*s %s\n", figure.text, NAME_WIDTH, metric->formula->name,
		ratio.unit);
}

/* The metrics of one kind of core. */
struct stretch {
	const struct sl_metric *first, *end;
};

static void print_group(FILE *stream, const struct sl_stat *stat, struct stretch metrics,
			const char *group)
{
	bool has_heading = false;

	for (const struct sl_metric *metric = metrics.first; metric < metrics.end; metric++) {
		const struct sl_ratio ratio = sl_stat_metric(stat, &stat->table, 0, metric);

		if (!sl_formula_is_in(metric->formula, group))
			continue;
		if (!has_heading) {
			fprintf(stream, "\n %s, stage %u, ", group, metric->stage);
			fputs(stat->modelled ? "modelled for " : "on ", stream);
			cli_put_text(stream, metric->core_name);
			fputc('\n', stream);
		}
		has_heading = true;
		cli_stat_print_metric(stream, metric, ratio);
	}
}

static void print_bottleneck(FILE *stream, const struct sl_stat *stat, struct stretch metrics)
{
	size_t ends = 0; /* Whose stalled cycles stage 1 has counted. */

	for (const struct sl_metric *metric = metrics.first; metric < metrics.end; metric++) {
		if (sl_stat_is_bottleneck(stat, &stat->table, 0, metric)) {
			fprintf(stream, "\n The largest share is %s: look at %s.\n",
				metric->formula->name, sl_formula_next_groups(metric->formula));
			return;
		}
		ends += metric->stage == 1 && sl_formula_is_in(metric->formula, SL_CYCLES_GROUP) &&
			!isnan(sl_stat_metric(stat, &stat->table, 0, metric).value);
	}
	if (ends == 2)
		fputs("\n The largest share is of cycles that did work: look at the instructions that ran.\n",
		      stream);
}

static bool any_counted(const struct sl_stat *stat, struct stretch metrics)
{
	for (const struct sl_metric *metric = metrics.first; metric < metrics.end; metric++)
		if (stat->table.cells[metric->events[0]].known ||
		    stat->table.cells[metric->events[0]].state != SL_COUNT_WHOLE)
			return true;
	return false;
}

/* A kind of core on which the program never ran gets one line. */
static void print_core(FILE *stream, const struct sl_stat *stat, struct stretch metrics)
{
	if (!any_counted(stat, metrics)) {
		fputs("\n Nothing ran on ", stream);
		cli_put_text(stream, metrics.first->core_name);
		fputs(".\n", stream);
		return;
	}
	for (const struct sl_metric_group *group = sl_metric_groups; group->name; group++)
		if (!group->repeats)
			print_group(stream, stat, metrics, group->name);
	print_bottleneck(stream, stat, metrics);
}

void cli_stat_print_metrics(FILE *stream, const struct sl_stat *stat)
{
	struct stretch metrics = { stat->metrics.items, stat->metrics.items };

	SL_VEC_EACH(metric, &stat->metrics) {
		metrics.end = metric + 1;
		if (metric == sl_vec_last(&stat->metrics) || metrics.end->pmu != metric->pmu) {
			print_core(stream, stat, metrics);
			metrics.first = metrics.end;
		}
	}
}
