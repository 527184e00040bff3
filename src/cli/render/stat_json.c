#include <math.h>

#include "base/json.h"
#include "cli/render/stat_output.h"

static const char *const state_names[] = {
	[SL_COUNT_ABSENT] = "unsupported",	[SL_COUNT_WHOLE] = "counted",
	[SL_COUNT_MULTIPLEXED] = "multiplexed", [SL_COUNT_CONFLICT] = "conflict",
	[SL_COUNT_UNSUPPORTED] = "unsupported",
};

static json_t *time_json(const struct sl_stat *stat, uint64_t time)
{
	return stat->untimed ? json_null() : sl_json_number(time);
}

static json_t *count_json(const struct sl_stat *stat, const struct sl_stat_table *table, size_t row,
			  size_t index)
{
	const struct sl_stat_event *event = &stat->events.items[index];
	const struct sl_count *count = &sl_stat_row(stat, table, row)[index];
	struct sl_ratio ratio = sl_stat_ratio(stat, table, row, index);
	json_t *json = json_pack("{so so so so sb ss sb}", "name", sl_json_text(event->name),
				 "count", count->known ? sl_json_number(count->value) : json_null(),
				 "enabled", time_json(stat, count->sum.enabled), "running",
				 time_json(stat, count->sum.running), "modelled", event->modelled,
				 "state", state_names[count->state], "uncore", event->shared);

	if (count->known && count->state == SL_COUNT_MULTIPLEXED)
		sl_json_set(&json, "unscaled", sl_json_number(count->sum.count));
	if (count->known && stat->repeats > 1)
		sl_json_set(&json, "spread", json_real(count->spread));
	if (event->is_time || event->unit[0]) {
		sl_json_set(&json, "unit", sl_json_text(event->is_time ? "ns" : event->unit));
		sl_json_set(&json, "scale", json_real(event->is_time ? 1 : event->scale));
	}
	if (ratio.unit)
		sl_json_set(&json, "ratio",
			    json_pack("{sf ss sb}", "value", ratio.value, "unit", ratio.unit,
				      "approximate", ratio.approximate));
	return json;
}

static json_t *row_json(const struct sl_stat *stat, const struct sl_stat_table *table, size_t row)
{
	json_t *events = json_array();

	for (size_t i = 0; i < stat->events.count; i++)
		if (sl_stat_row(stat, table, row)[i].state != SL_COUNT_ABSENT)
			sl_json_append(&events, count_json(stat, table, row, i));
	return events;
}

static json_t *metrics_json(const struct sl_stat *stat, const struct sl_stat_table *table,
			    size_t row)
{
	json_t *metrics = json_array();

	SL_VEC_EACH(metric, &stat->metrics) {
		const struct sl_ratio ratio = sl_stat_metric(stat, table, row, metric);

		if (!isnan(ratio.value))
			sl_json_append(&metrics,
				       json_pack("{ss sf ss so si sb sb}", "name",
						 metric->formula->name, "value", ratio.value,
						 "unit", ratio.unit, "core",
						 sl_json_text(metric->core_name), "stage",
						 metric->stage, "bottleneck",
						 sl_stat_is_bottleneck(stat, table, row, metric),
						 "approximate", ratio.approximate));
	}
	return metrics;
}

static json_t *with_row(json_t *json, const struct sl_stat *stat, const struct sl_stat_table *table,
			size_t row)
{
	sl_json_set(&json, "events", row_json(stat, table, row));
	if (stat->metrics.count)
		sl_json_set(&json, "metrics", metrics_json(stat, table, row));
	return json;
}

static json_t *with_table(json_t *json, const struct sl_stat *stat,
			  const struct sl_stat_table *table)
{
	bool cpus = stat->view == SL_VIEW_CPUS;
	json_t *rows;

	sl_json_set(&json, "elapsed", time_json(stat, table->elapsed.value));
	json = with_row(json, stat, table, 0);
	if (stat->view == SL_VIEW_TOTAL)
		return json;
	rows = json_array();
	for (size_t row = 1; row < stat->rows.count; row++)
		sl_json_append(&rows, with_row(json_pack("{si}", cpus ? "cpu" : "cluster",
							 stat->rows.items[row]),
					       stat, table, row));
	sl_json_set(&json, cpus ? "cpus" : "clusters", rows);
	return json;
}

json_t *cli_stat_interval_json(const struct sl_stat *stat, const struct sl_stat_table *table,
			       uint64_t time)
{
	return with_table(json_pack("{so}", "time", sl_json_number(time)), stat, table);
}

static json_t *only_json(const struct sl_stat *stat)
{
	json_t *names = json_array();

	for (size_t i = 0; i < stat->only_count; i++)
		sl_json_append(&names, sl_json_text(stat->only[i]));
	return names;
}

json_t *cli_stat_json(const struct sl_stat *stat, json_t *intervals)
{
	json_t *json =
		json_pack("{so sb sb so so}", "source", sl_json_text(stat->source), "modelled",
			  stat->modelled, "user_only", stat->user_only, "repeats",
			  sl_json_number(stat->repeats), "passes", sl_json_number(stat->passes));

	sl_json_set(&json, "core", sl_json_text_or_null(stat->core));
	sl_json_set(&json, "model", sl_json_text_or_null(stat->model));
	sl_json_set(&json, "qemu", sl_json_text_or_null(stat->qemu));
	if (stat->repeatable)
		sl_json_set(&json, "seed", sl_json_number(stat->seed));
	if (stat->only_count)
		sl_json_set(&json, "only", only_json(stat));
	json = with_table(json, stat, &stat->table);
	if (intervals)
		sl_json_set(&json, "intervals", json_incref(intervals));
	return json;
}
