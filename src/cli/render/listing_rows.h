/* The rows of a listing as text, for annotate and for the browser. It is not yet escaped. */
#ifndef SL_CLI_RENDER_LISTING_ROWS_H
#define SL_CLI_RENDER_LISTING_ROWS_H

#include "analysis/profile/profile.h"
#include "cli/render/row_notes.h"
#include "cli/render/terminal.h"

/* One half of a listing. Set the first five fields, and then call cli_listing_lay_out(). */
struct cli_listing_layout {
	const struct sl_profile *profile;
	struct cli_mispredictions mispredictions;
	uint64_t all; /* The weight of the function. */
	bool is_assembly;
	int width; /* Of a screen, on which columns are narrow and zeroes are left out; else 0. */

	const sl_rows *rows;
	const char *unit;
	bool with_totals, with_events;
	struct cli_latencies latencies;
	int count_width, place_width;
};

void cli_listing_lay_out(struct cli_listing_layout *layout, const struct sl_listing *listing);
void cli_listing_add_titles(struct sl_buffer *text, const struct cli_listing_layout *layout);
void cli_listing_add_row(struct sl_buffer *text, const struct cli_listing_layout *layout,
			 const struct sl_row *row);
enum cli_style cli_listing_style(const struct cli_listing_layout *layout, const struct sl_row *row);

#endif
