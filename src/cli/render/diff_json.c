/* A diff as JSON. */
#include "cli/render/diff_output.h"
#include "cli/render/json_objects.h"

static void set_sides(json_t **object, const uint64_t counts[SL_BOTH_SIDES])
{
	sl_json_set(object, "before", sl_json_number(counts[SL_BEFORE]));
	sl_json_set(object, "after", sl_json_number(counts[SL_AFTER]));
}

static json_t *describe_row(const struct sl_diff_row *row)
{
	const struct sl_baseline_row *about = row->about;
	json_t *json = about->function ? cli_describe_function(about->function)
				       : json_pack("{so so}", "name", sl_json_text(about->name),
						   "image", sl_json_text(about->image));

	if (!sl_diff_row_has_title(row))
		json_object_del(json, "title");
	else if (strcmp(about->title, about->name) != 0)
		sl_json_set(&json, "title", sl_json_text(about->title));
	if (about->inlined)
		sl_json_set(&json, "inlined", json_true());
	if (about->at.file) {
		sl_json_set(&json, "file", sl_json_text(about->at.file));
		sl_json_set(&json, "line", sl_json_number(about->at.line));
	}
	set_sides(&json, row->shown);
	return json;
}

static json_t *describe_rows(const struct sl_diff_rows *rows)
{
	json_t *list = json_array();

	for (size_t i = 0; i < rows->changed; i++)
		sl_json_append(&list, describe_row(&rows->all.items[i]));
	return list;
}

static void set_figures(json_t **json, const struct sl_event_diff *event)
{
	sl_json_set(json, "percent", json_real(sl_growth(event->count)));
	set_sides(json, event->count);
	sl_json_set(json, "functions", describe_rows(&event->functions));
}

static json_t *describe_events(const struct sl_diff *diff)
{
	json_t *list = json_array();

	SL_VEC_EACH(event, &diff->events) {
		json_t *json = json_pack("{so sb}", "name", sl_json_text(sl_diff_event_name(event)),
					 "modelled", event->modelled);

		set_figures(&json, event);
		if (diff->view == SL_DIFF_LINES)
			sl_json_set(&json, "lines", describe_rows(&event->lines));
		sl_json_append(&list, json);
	}
	return list;
}

static json_t *describe_verdicts(const sl_limit_verdicts *verdicts)
{
	json_t *list = json_array();

	SL_VEC_EACH(verdict, verdicts) {
		json_t *json = json_pack("{so so sf sf sb}", "event",
					 sl_json_text(sl_diff_event_name(verdict->event)),
					 "function", sl_json_text_or_null(verdict->limit->function),
					 "limit", verdict->limit->percent, "percent",
					 sl_growth(verdict->count), "passed", verdict->passed);

		set_sides(&json, verdict->count);
		sl_json_append(&list, json);
	}
	return list;
}

json_t *cli_diff_json(const struct cli_comparison *comparison)
{
	const struct sl_diff *diff = &comparison->diff;
	const struct sl_account *before = diff->sides[SL_BEFORE].account;
	const struct sl_account *after = diff->sides[SL_AFTER].account;
	const struct sl_baseline_event *first = diff->events.items[0].sides[SL_BEFORE];
	const bool is_path = first->kind == SL_TRACED && strcmp(first->name, SL_INSTRUCTIONS) == 0;
	json_t *json = json_pack("{sb sb so s{so so} s{so so}}", "modelled",
				 before->any_modelled || after->any_modelled, "complete",
				 !sl_account_has_loss(before) && !sl_account_has_loss(after),
				 "event", sl_json_text_or_null(is_path ? NULL : first->name),
				 "completeness", "before", cli_describe_completeness(before),
				 "after", cli_describe_completeness(after), "cores", "before",
				 sl_json_text_or_null(before->origin.core), "after",
				 sl_json_text_or_null(after->origin.core));

	set_figures(&json, diff->events.items);
	sl_json_set(&json, "events", describe_events(diff));
	if (comparison->has_limits) {
		sl_json_set(&json, "passed", json_boolean(cli_diff_passed(comparison)));
		sl_json_set(&json, "limits", describe_verdicts(&comparison->verdicts));
	}
	return json;
}
