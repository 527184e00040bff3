/* What stat prints: a table for people, separated fields, or JSON. */
#ifndef SL_CLI_RENDER_STAT_OUTPUT_H
#define SL_CLI_RENDER_STAT_OUTPUT_H

#include <jansson.h>

#include "session/stat/stat.h"

struct cli_stat_style {
	FILE *stream;
	const char *separator;	/* As in perf stat -x. NULL for a table. */
	bool only_named_events; /* Not those behind the metrics. */
};

void cli_stat_print_interval(const struct cli_stat_style *style, const struct sl_stat *stat,
			     const struct sl_stat_table *table, uint64_t time);
void cli_stat_print(const struct cli_stat_style *style, const struct sl_stat *stat,
		    const struct sl_target_options *target);
/* The metrics of the totals, under the names of their groups. */
void cli_stat_print_metrics(FILE *stream, const struct sl_stat *stat);
/* One of them: its value, name and unit, and the end of the line. */
void cli_stat_print_metric(FILE *stream, const struct sl_metric *metric, struct sl_ratio ratio);

/* Each gives NULL when memory runs out. @intervals may be NULL. */
json_t *cli_stat_interval_json(const struct sl_stat *stat, const struct sl_stat_table *table,
			       uint64_t time);
json_t *cli_stat_json(const struct sl_stat *stat, json_t *intervals);

#endif
