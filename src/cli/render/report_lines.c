/* A report's table of source lines. */
#include "analysis/source/lines.h"
#include "analysis/source/listing.h"
#include "cli/render/json_objects.h"
#include "cli/render/report.h"
#include "cli/render/rows.h"

static const struct sl_function *function_of(const struct sl_profile *profile,
					     const struct sl_line_count *line)
{
	return sl_function_numbered(&profile->analysis->functions, line->function);
}

static void print_line(const struct sl_function *function, const struct sl_line_count *line,
		       uint64_t all)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(function->image, line->offset, frames);
	struct sl_buffer text = { 0 };

	printf("%6.2f%% %14s  ", cli_percent(line->cost.weight, all),
	       cli_count(sl_cost_count(line->cost)).text);
	sl_describe_frames(&text, frames, depth);
	cli_put_text(stdout, depth ? sl_buffer_text(&text) : "no line information");
	fputs(" in ", stdout);
	cli_put_function(function);
	putchar('\n');
	cli_buffer_free(&text);
}

static void print_lines(const struct sl_profile *profile, const sl_line_counts *lines,
			uint64_t rows)
{
	const struct sl_measure *measure = sl_profile_weighed(profile);

	cli_start_table(measure->event);
	cli_heading("%7s %14s  Line", "Self", measure->event ? "samples" : "instructions");
	for (size_t i = 0; i < cli_top_rows(rows, lines->count); i++)
		print_line(function_of(profile, &lines->items[i]), &lines->items[i],
			   measure->sum.weight);
	cli_put_rest(rows, lines->count);
}

static json_t *describe_lines(const struct sl_profile *profile, const sl_line_counts *lines)
{
	json_t *list = json_array();

	SL_VEC_EACH(line, lines) {
		const struct sl_function *function = function_of(profile, line);
		json_t *entry = cli_describe_function(function);

		cli_set_self(&entry, profile->analysis, line->cost);
		sl_json_set(&entry, "frames", cli_describe_frames(function->image, line->offset));
		sl_json_append(&list, entry);
	}
	return list;
}

enum sl_status cli_show_lines(const struct sl_profile *profile, uint64_t rows, json_t **json,
			      struct sl_error *err)
{
	sl_line_counts lines = { 0 };
	enum sl_status status =
		sl_count_lines(&profile->hits, &profile->analysis->functions, &lines, err);

	if (status == SL_OK && json)
		sl_json_set(json, "lines", describe_lines(profile, &lines));
	else if (status == SL_OK)
		print_lines(profile, &lines, rows);
	sl_vec_free(&lines);
	return status;
}
