#include "cli/render/columns.h"

#include "base/json.h"
#include "cli/render/terminal.h"

static struct cli_figure figure_of(const struct sl_measure *measure, uint64_t weight)
{
	return sl_counts_time(measure->event) ? cli_duration(weight) : cli_count(weight);
}

static void add_cell(struct cli_columns *row, const struct sl_measure *measure, const char *text)
{
	const size_t used = strlen(row->text);
	const size_t width = SL_MAX(strnlen(measure->event, CLI_WIDEST_COLUMN),
				    strlen(figure_of(measure, measure->sum.weight).text));

	snprintf(row->text + used, sizeof(row->text) - used, "%*.*s ", (int)SL_MAX(width, 9) + 1,
		 CLI_WIDEST_COLUMN, text);
}

struct cli_columns cli_column_titles(const struct sl_profile *profile)
{
	struct cli_columns row = { "" };

	for (size_t i = 0; i < sl_profile_columns(profile); i++)
		add_cell(&row, &profile->sampled.items[i], profile->sampled.items[i].event);
	return row;
}

struct cli_columns cli_column_figures(const struct sl_profile *profile,
				      const struct sl_columns *columns)
{
	struct cli_columns row = { "" };

	for (size_t i = 0; i < sl_profile_columns(profile); i++) {
		const struct sl_measure *measure = &profile->sampled.items[i];

		add_cell(&row, measure,
			 columns ? figure_of(measure, columns->weights[i]).text : "");
	}
	return row;
}

void cli_set_columns(json_t **object, const struct sl_profile *profile, struct sl_columns self,
		     const struct sl_columns *total)
{
	json_t *list;

	if (!sl_profile_columns(profile))
		return;
	list = json_array();
	for (size_t i = 0; i < sl_profile_columns(profile); i++) {
		json_t *event =
			json_pack("{so so}", "name", sl_json_text(profile->sampled.items[i].event),
				  "self", sl_json_number(self.weights[i]));

		if (total)
			sl_json_set(&event, "total", sl_json_number(total->weights[i]));
		sl_json_append(&list, event);
	}
	sl_json_set(object, "events", list);
}
