#include "cli/render/row_notes.h"

#include "base/search.h"
#include "cli/render/terminal.h"

/* Latencies */

struct cli_latencies cli_latencies_of(const sl_rows *rows)
{
	struct cli_latencies shown = { 0 };

	SL_VEC_EACH(row, rows) {
		shown.any |= row->columns.timed || row->total_columns.timed;
		shown.issue |= row->columns.issue || row->total_columns.issue;
	}
	return shown;
}

const char *cli_latency_titles(struct cli_latencies shown)
{
	return shown.issue ? " Latency    Issue " : shown.any ? " Latency " : "";
}

static double mean(const struct sl_columns *columns, uint64_t cycles)
{
	return (double)cycles / (double)columns->timed;
}

void cli_add_latencies(struct sl_buffer *text, struct cli_latencies shown,
		       const struct sl_columns *columns)
{
	if (!columns || !columns->timed) {
		sl_buffer_printf(text, "%*s", (int)strlen(cli_latency_titles(shown)), "");
		return;
	}
	sl_buffer_printf(text, "%8.1f ", mean(columns, columns->latency - columns->issue));
	if (shown.issue)
		sl_buffer_printf(text, "%8.1f ", mean(columns, columns->issue));
}

void cli_set_latencies(json_t **object, const struct sl_columns *columns)
{
	if (!columns->timed)
		return;
	sl_json_set(object, "latency", json_real(mean(columns, columns->latency - columns->issue)));
	sl_json_set(object, "issue_latency", json_real(mean(columns, columns->issue)));
}

/* Mispredictions */

static int by_source(const void *left, const void *right)
{
	struct sl_seen_branch branch = *(const struct sl_seen_branch *)left;

	branch.to = ((const struct sl_seen_branch *)right)->to;
	return sl_seen_branch_compare(&branch, right);
}

/* Over all its targets. */
static struct sl_seen_branch sum_up(const struct cli_mispredictions *from, const struct sl_row *row)
{
	const sl_seen_branches *taken = &from->branches->taken;
	struct sl_seen_branch sum = { .from = { from->image, row->offset } };

	if (row->kind != SL_ROW_CODE)
		return sum;
	for (size_t i = sl_vec_count_before(taken, &sum, by_source);
	     i < taken->count && !by_source(&taken->items[i], &sum); i++) {
		sum.count += taken->items[i].count;
		sum.mispredicted += taken->items[i].mispredicted;
	}
	return sum;
}

void cli_add_mispredictions(struct sl_buffer *text, const struct cli_mispredictions *from,
			    const struct sl_row *row)
{
	const struct sl_seen_branch sum = sum_up(from, row);

	if (sum.mispredicted)
		sl_buffer_printf(text, "   // mispredicted in %.1f%% of %s taken record%s",
				 cli_percent(sum.mispredicted, sum.count),
				 cli_count(sum.count).text, cli_plural(sum.count));
}

void cli_set_mispredictions(json_t **object, const struct cli_mispredictions *from,
			    const struct sl_row *row)
{
	const struct sl_seen_branch sum = sum_up(from, row);

	if (!sum.count)
		return;
	sl_json_set(object, "records", sl_json_number(sum.count));
	sl_json_set(object, "mispredicted", sl_json_number(sum.mispredicted));
}
