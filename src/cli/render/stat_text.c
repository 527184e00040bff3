#include <inttypes.h>
#include <math.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/render/stat_output.h"
#include "cli/render/terminal.h"

/* A longer name pushes the rest of its own line along. */
#define MAX_NAME_WIDTH 48

struct layout {
	FILE *stream;
	const struct sl_stat *stat;
	const struct sl_stat_table *table;
	const char *separator; /* Between fields, for scripts. NULL for a table. */
	char prefix[32];
	size_t events; /* How many of them are shown. */
	int name_width, unit_width;
};

static const char *unit_of(const struct sl_stat_event *event)
{
	return event->is_time ? "msec" : event->unit;
}

static struct layout lay_out(const struct cli_stat_style *style, const struct sl_stat *stat,
			     const struct sl_stat_table *table)
{
	struct layout layout = {
		.stream = style->stream,
		.separator = style->separator,
		.stat = stat,
		.table = table,
		.events = style->only_named_events ? stat->named_events : stat->events.count,
	};

	SL_VEC_EACH(event, &stat->events) {
		int name_width = (int)strnlen(event->name, MAX_NAME_WIDTH);

		layout.name_width = SL_MAX(layout.name_width, name_width);
		layout.unit_width = SL_MAX(layout.unit_width, (int)strlen(unit_of(event)));
	}
	return layout;
}

static struct cli_figure figure_of(const struct sl_stat_event *event, const struct sl_count *count)
{
	struct cli_figure figure = { "<not counted>" };

	if (count->state == SL_COUNT_UNSUPPORTED)
		return (struct cli_figure){ "<not supported>" };
	if (!count->known)
		return figure;
	if (event->is_time)
		snprintf(figure.text, sizeof(figure.text), "%.3f",
			 (double)count->value / SL_MILLISECOND);
	else if (event->scale != 1)
		snprintf(figure.text, sizeof(figure.text), "%.2f",
			 (double)count->value * event->scale);
	else
		figure = cli_count(count->value);
	return figure;
}

static void add_ratio(struct sl_buffer *line, struct sl_ratio ratio)
{
	static const char *const multiples[] = { "", "K", "M", "G", "T" };
	struct cli_figure figure;
	size_t multiple = 0;

	for (; ratio.value >= 1000 && multiple + 1 < SL_COUNT(multiples); multiple++)
		ratio.value /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.2f%s", ratio.value, multiples[multiple]);
	sl_buffer_printf(line, "  # %*s%s%s%s", (int)SL_MAX(9 - (int)strlen(figure.text), 1),
			 ratio.approximate ? "~" : "", figure.text, ratio.unit[0] == '%' ? "" : " ",
			 ratio.unit);
}

/* A percentage, rounded down so that an estimate never claims 100. */
static double running_share(const struct sl_count *count)
{
	if (count->state != SL_COUNT_MULTIPLEXED || !count->known)
		return count->known ? 100 : 0;
	return floor(1e4 * (double)count->sum.running / (double)count->sum.enabled) / 100;
}

static void add_remarks(struct sl_buffer *line, const struct sl_stat *stat,
			const struct sl_count *count)
{
	if (count->known && stat->repeats > 1)
		sl_buffer_printf(line, "  (+- %.2f%%)", 100 * count->spread);
	if (count->state == SL_COUNT_MULTIPLEXED && count->known)
		sl_buffer_printf(line, "  (scaled from %.2f%%)", running_share(count));
	else if (count->state == SL_COUNT_MULTIPLEXED)
		sl_buffer_printf(line, "  (its turn never came)");
	else if (count->state == SL_COUNT_CONFLICT)
		sl_buffer_printf(line, "  (conflict)");
}

static void add_padded(struct sl_buffer *line, const char *text, int width)
{
	size_t start = line->size + 1;

	sl_buffer_printf(line, " ");
	sl_text_escape(line, text);
	sl_buffer_printf(line, "%*s", SL_MAX(width - (int)(line->size - start), 0), "");
}

static const char *fidelity(const struct sl_stat_event *event, const struct sl_count *count)
{
	if (!count->known)
		return "";
	if (event->modelled)
		return "modelled";
	return count->state == SL_COUNT_WHOLE ? "exact" : "estimate";
}

static struct cli_figure label_of(const struct sl_stat *stat, size_t row)
{
	struct cli_figure label = { "all" };

	if (row)
		snprintf(label.text, sizeof(label.text), "%s%d",
			 stat->view == SL_VIEW_CPUS ? "CPU" : "cluster", stat->rows.items[row]);
	return label;
}

static int label_width(const struct sl_stat *stat)
{
	return stat->view == SL_VIEW_CPUS ? 6 : 9;
}

/* It is quoted as in CSV if it has to be. */
static void put_quoted(const struct layout *layout, const char *text)
{
	bool quoted = strstr(text, layout->separator) || strpbrk(text, "\"\r\n");

	fputs(quoted ? "\"" : "", layout->stream);
	for (; *text; text++)
		fprintf(layout->stream, "%s%c", *text == '"' ? "\"" : "", *text);
	fputs(quoted ? "\"" : "", layout->stream);
}

static void put_field(const struct layout *layout, const char *text)
{
	put_quoted(layout, text);
	fputs(layout->separator, layout->stream);
}

static void put_place(const struct layout *layout, size_t row)
{
	if (layout->prefix[0])
		put_field(layout, layout->prefix + strspn(layout->prefix, " "));
	if (layout->stat->view != SL_VIEW_TOTAL)
		put_field(layout, label_of(layout->stat, row).text);
}

/* perf's fields in perf's order, then whether it is exact, an estimate, or modelled and for what.
 */
static void print_fields(const struct layout *layout, size_t row, size_t index)
{
	const struct sl_stat *stat = layout->stat;
	const struct sl_stat_event *event = &stat->events.items[index];
	const struct sl_count *count = &sl_stat_row(stat, layout->table, row)[index];
	struct sl_ratio ratio = sl_stat_ratio(stat, layout->table, row, index);
	const char *separator = layout->separator;

	put_place(layout, row);
	if (count->known && !event->is_time && event->scale == 1)
		fprintf(layout->stream, "%" PRIu64 "%s", count->value, separator);
	else
		put_field(layout, figure_of(event, count).text);
	put_field(layout, unit_of(event));
	put_field(layout, event->name);
	if (stat->repeats > 1)
		fprintf(layout->stream, "%.2f%%%s", 100 * count->spread, separator);
	if (!stat->untimed)
		fprintf(layout->stream, "%" PRIu64, count->sum.running);
	fprintf(layout->stream, "%s%.2f%s", separator, running_share(count), separator);
	if (ratio.unit)
		fprintf(layout->stream, "%s%.3f", ratio.approximate ? "~" : "", ratio.value);
	fputs(separator, layout->stream);
	put_field(layout, ratio.unit ? ratio.unit : "");
	fputs(stat->modelled ? fidelity(event, count) : "", layout->stream);
	if (stat->core && event->modelled && count->known) {
		fputs(separator, layout->stream);
		put_quoted(layout, stat->core);
	}
	fputc('\n', layout->stream);
}

static void print_line(const struct layout *layout, size_t row, size_t index)
{
	const struct sl_stat *stat = layout->stat;
	const struct sl_stat_event *event = &stat->events.items[index];
	const struct sl_count *count = &sl_stat_row(stat, layout->table, row)[index];
	struct sl_ratio ratio = sl_stat_ratio(stat, layout->table, row, index);
	struct sl_buffer line = { 0 };

	sl_buffer_printf(&line, "%s", layout->prefix);
	if (stat->view != SL_VIEW_TOTAL)
		add_padded(&line, label_of(stat, row).text, label_width(stat));
	sl_buffer_printf(&line, "%18s", figure_of(event, count).text);
	add_padded(&line, unit_of(event), layout->unit_width);
	add_padded(&line, event->name, layout->name_width + 1);
	if (stat->modelled)
		add_padded(&line, fidelity(event, count), 8);
	if (ratio.unit)
		add_ratio(&line, ratio);
	add_remarks(&line, stat, count);
	while (line.size && line.data[line.size - 1] == ' ')
		line.size--;
	fprintf(layout->stream, "%.*s\n", (int)line.size, sl_buffer_text(&line));
	cli_buffer_free(&line);
}

/* As in perf, a metric has the fields of a ratio, and those of the count are empty. */
static void print_metric_fields(const struct layout *layout, const struct sl_metric *metric,
				struct sl_ratio ratio)
{
	const struct sl_stat *stat = layout->stat;
	char unit[128];

	for (int empty = stat->repeats > 1 ? 6 : 5; empty; empty--)
		fputs(layout->separator, layout->stream);
	fprintf(layout->stream, "%s%.4f%s", ratio.approximate ? "~" : "", ratio.value,
		layout->separator);
	snprintf(unit, sizeof(unit), "%s  %s", ratio.unit, metric->formula->name);
	put_field(layout, unit);
	put_field(layout, stat->modelled ? "modelled" : "");
	put_quoted(layout, metric->core_name);
	fputc('\n', layout->stream);
}

static void print_metrics(const struct layout *layout, size_t row)
{
	const struct sl_stat *stat = layout->stat;

	SL_VEC_EACH(metric, &stat->metrics) {
		const struct sl_ratio ratio = sl_stat_metric(stat, layout->table, row, metric);

		if (isnan(ratio.value))
			continue;
		if (layout->separator) {
			put_place(layout, row);
			print_metric_fields(layout, metric, ratio);
			continue;
		}
		fputs(layout->prefix, layout->stream);
		if (stat->view != SL_VIEW_TOTAL)
			fprintf(layout->stream, " %-*s", label_width(stat),
				label_of(stat, row).text);
		cli_stat_print_metric(layout->stream, metric, ratio);
	}
}

/* A CPU on which the program never ran gets no row. */
static void print_table(const struct layout *layout)
{
	const struct sl_stat *stat = layout->stat;
	void (*print)(const struct layout *, size_t, size_t) =
		layout->separator ? print_fields : print_line;

	for (size_t row = 1; row < stat->rows.count; row++) {
		const struct sl_count *counts = sl_stat_row(stat, layout->table, row);

		for (size_t i = 0; i < layout->events; i++)
			if (counts[i].known || counts[i].state > SL_COUNT_WHOLE)
				print(layout, row, i);
		print_metrics(layout, row);
	}
	if (stat->view != SL_VIEW_TOTAL && !layout->prefix[0] && !layout->separator)
		fputc('\n', layout->stream);
	for (size_t i = 0; i < layout->events; i++)
		print(layout, 0, i);
	if (layout->separator || layout->prefix[0])
		print_metrics(layout, 0);
	else
		cli_stat_print_metrics(layout->stream, stat);
}

void cli_stat_print_interval(const struct cli_stat_style *style, const struct sl_stat *stat,
			     const struct sl_stat_table *table, uint64_t time)
{
	struct layout layout = lay_out(style, stat, table);

	snprintf(layout.prefix, sizeof(layout.prefix), "%6" PRIu64 ".%09" PRIu64, time / SL_SECOND,
		 time % SL_SECOND);
	print_table(&layout);
	fflush(style->stream);
}

static void print_subject(FILE *stream, const struct sl_target_options *target)
{
	if (target->scope.pid) {
		fprintf(stream, "process %" PRIu64, target->scope.pid);
		return;
	}
	if (target->scope.all_cpus || sl_cpuset_count(&target->scope.cpus))
		fprintf(stream, "%s CPUs%s", target->scope.all_cpus ? "all" : "the chosen",
			target->argv[0] ? " during " : "");
	for (char *const *word = target->argv; *word; word++) {
		fputc(word == target->argv ? '\'' : ' ', stream);
		cli_put_text(stream, *word);
		fputs(word[1] ? "" : "'", stream);
	}
}

static void print_heading(FILE *stream, const struct sl_stat *stat,
			  const struct sl_target_options *target)
{
	fputs("\n Counts for ", stream);
	for (size_t i = 0; i < stat->only_count; i++) {
		fputs(i ? " and " : "the calls of ", stream);
		cli_put_text(stream, stat->only[i]);
	}
	fputs(stat->only_count ? " in " : "", stream);
	print_subject(stream, target);
	if (stat->modelled) {
		fputs(" on the virtual board ", stream);
		cli_put_text(stream, stat->source);
	}
	if (stat->core) {
		fputs(", with ", stream);
		cli_put_text(stream, stat->core);
		fputs(" cores", stream);
	}
	if (stat->repeatable)
		fprintf(stream, ", from seed %llu", (unsigned long long)stat->seed);
	if (stat->repeats > 1)
		fprintf(stream, ", mean of %zu runs", stat->repeats);
	if (stat->passes > 1)
		fprintf(stream, ", in %zu passes", stat->passes);
	fputs(":\n", stream);
}

static void print_notes(FILE *stream, const struct sl_stat *stat)
{
	bool approximate = false, shared = false, multiplexed = false;

	for (size_t i = 0; i < stat->events.count; i++) {
		approximate |= sl_stat_ratio(stat, &stat->table, 0, i).approximate;
		shared |= stat->events.items[i].shared && stat->table.cells[i].known;
		multiplexed |= stat->table.cells[i].state == SL_COUNT_MULTIPLEXED;
	}
	SL_VEC_EACH(metric, &stat->metrics)
		approximate |= sl_stat_metric(stat, &stat->table, 0, metric).approximate;
	if (approximate)
		fprintf(stream, " ~ marks a ratio of %sscaled counts.\n",
			stat->modelled ? "modelled or " : "");
	if (multiplexed)
		fputs(" Some events took turns; --on-conflict rerun counts each in full.\n",
		      stream);
	if (shared)
		fputs(" L2 and other uncore events are cluster-wide or wider: they are not the "
		      "program's alone.\n",
		      stream);
	if (stat->user_only)
		fputs(" Only user code was counted; kernel.perf_event_paranoid allows no more.\n",
		      stream);
	if (approximate || multiplexed || shared || stat->user_only)
		fputc('\n', stream);
}

static void print_elapsed(FILE *stream, const struct sl_stat *stat)
{
	const struct sl_count *elapsed = &stat->table.elapsed;

	fprintf(stream, "%18.9f seconds elapsed%s%s", (double)elapsed->value / SL_SECOND,
		stat->only_count ? " in the whole run" : "", stat->modelled ? ", modelled" : "");
	if (stat->repeats > 1)
		fprintf(stream, "  (+- %.2f%%)", 100 * elapsed->spread);
	fputs("\n\n", stream);
}

void cli_stat_print(const struct cli_stat_style *style, const struct sl_stat *stat,
		    const struct sl_target_options *target)
{
	struct layout layout = lay_out(style, stat, &stat->table);
	FILE *stream = style->stream;

	if (style->separator) {
		print_table(&layout);
		return;
	}
	print_heading(stream, stat, target);
	if (layout.events || stat->view != SL_VIEW_TOTAL)
		fputc('\n', stream);
	print_table(&layout);
	fputc('\n', stream);
	if (!stat->untimed)
		print_elapsed(stream, stat);
	print_notes(stream, stat);
}
