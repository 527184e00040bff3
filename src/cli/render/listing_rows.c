#include "cli/render/listing_rows.h"

#include <inttypes.h>

#include "cli/render/columns.h"

/* Shares of the function, in per cent, at which a row stands out. */
#define HOT  5
#define WARM 0.5

#define SHARE_WIDTH 7
#define COUNT_WIDTH 14
#define PLACE_WIDTH 8
#define CODE_ROOM   100 /* On a screen, events are side by side only if they leave this much. */

static const char *place_title(const struct cli_listing_layout *layout)
{
	return layout->is_assembly ? "Address" : "Line";
}

static void tighten(struct cli_listing_layout *layout)
{
	uint64_t count = 0, place = 0;

	SL_VEC_EACH(row, layout->rows) {
		count = SL_MAX(count, SL_MAX(sl_cost_count(row->cost), sl_cost_count(row->total)));
		place = SL_MAX(place, row->place);
	}
	layout->count_width = (int)SL_MAX(strlen(layout->unit), strlen(cli_count(count).text));
	layout->place_width =
		SL_MAX((int)strlen(place_title(layout)),
		       snprintf(NULL, 0, layout->is_assembly ? "%" PRIx64 : "%" PRIu64, place));
}

void cli_listing_lay_out(struct cli_listing_layout *layout, const struct sl_listing *listing)
{
	const struct sl_weighting *weighting = &layout->profile->analysis->weighting;

	layout->rows = layout->is_assembly ? &listing->assembly : &listing->source;
	layout->unit = layout->is_assembly && !sl_weighting_name(weighting)
			       ? "Runs"
			       : sl_weighting_counted(weighting, true);
	layout->with_totals = !layout->is_assembly && listing->has_inlining;
	layout->latencies = cli_latencies_of(layout->rows);
	layout->count_width = COUNT_WIDTH;
	layout->place_width = PLACE_WIDTH;
	layout->with_events =
		!layout->width ||
		(int)strlen(cli_column_titles(layout->profile).text) + CODE_ROOM <= layout->width;
	if (layout->width)
		tighten(layout);
}

void cli_listing_add_titles(struct sl_buffer *text, const struct cli_listing_layout *layout)
{
	if (layout->with_totals)
		sl_buffer_printf(text, "%*s %*s ", SHARE_WIDTH, "Total", layout->count_width,
				 layout->unit);
	sl_buffer_printf(text, "%*s %*s %s%s %*s  %s", SHARE_WIDTH,
			 layout->with_totals ? "Self" : "Share", layout->count_width, layout->unit,
			 layout->with_events ? cli_column_titles(layout->profile).text : "",
			 cli_latency_titles(layout->latencies), layout->place_width,
			 place_title(layout), layout->is_assembly ? "Disassembly" : "Source");
}

static void add_cost(struct sl_buffer *text, const struct cli_listing_layout *layout,
		     const struct sl_row *row, struct sl_cost cost)
{
	if (row->kind == SL_ROW_CODE && (cost.weight || !layout->width))
		sl_buffer_printf(text, "%*.2f%% %*s ", SHARE_WIDTH - 1,
				 cli_percent(cost.weight, layout->all), layout->count_width,
				 cli_count(sl_cost_count(cost)).text);
	else
		sl_buffer_printf(text, "%*s %*s ", SHARE_WIDTH, "", layout->count_width, "");
}

void cli_listing_add_row(struct sl_buffer *text, const struct cli_listing_layout *layout,
			 const struct sl_row *row)
{
	const struct sl_columns *columns = row->kind != SL_ROW_CODE ? NULL
					   : layout->is_assembly    ? &row->columns
								    : &row->total_columns;

	if (layout->with_totals)
		add_cost(text, layout, row, row->total);
	add_cost(text, layout, row, row->cost);
	if (layout->with_events)
		sl_buffer_printf(text, "%s", cli_column_figures(layout->profile, columns).text);
	cli_add_latencies(text, layout->latencies, columns);
	if (row->kind != SL_ROW_CAPTION)
		sl_buffer_printf(text, layout->is_assembly ? " %*" PRIx64 " " : " %*" PRIu64 " ",
				 layout->place_width, row->place);
	sl_buffer_printf(text, " %s", row->text);
	if (row->aside)
		sl_buffer_printf(text, "%s// %s", *row->text ? "   " : "", row->aside);
	if (layout->is_assembly)
		cli_add_mispredictions(text, &layout->mispredictions, row);
}

enum cli_style cli_listing_style(const struct cli_listing_layout *layout, const struct sl_row *row)
{
	const uint64_t weight = SL_MAX(row->cost.weight, row->total.weight);
	const double share = cli_percent(weight, layout->all);

	if (row->kind == SL_ROW_CAPTION)
		return CLI_CYAN;
	if (!weight)
		return CLI_DIM;
	return share >= HOT ? CLI_RED : share >= WARM ? CLI_YELLOW : CLI_PLAIN;
}
