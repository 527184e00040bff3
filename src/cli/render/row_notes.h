/* What a listing's rows gain from SPE and from branch stacks: latencies and mispredictions. */
#ifndef SL_CLI_RENDER_ROW_NOTES_H
#define SL_CLI_RENDER_ROW_NOTES_H

#include "analysis/profile/branches.h"
#include "analysis/source/listing.h"
#include "base/json.h"

/* Which columns the rows have anything for. */
struct cli_latencies {
	bool any, issue;
};

struct cli_latencies cli_latencies_of(const sl_rows *rows);
const char *cli_latency_titles(struct cli_latencies shown);
/* Blanks if @columns is NULL. */
void cli_add_latencies(struct sl_buffer *text, struct cli_latencies shown,
		       const struct sl_columns *columns);
void cli_set_latencies(json_t **object, const struct sl_columns *columns);

struct cli_mispredictions {
	const struct sl_branches *branches;
	struct sl_image *image; /* Of the listing. */
};

/* These two are for a row of assembly, and add nothing unless branch stacks have that branch. */
void cli_add_mispredictions(struct sl_buffer *text, const struct cli_mispredictions *from,
			    const struct sl_row *row);
void cli_set_mispredictions(json_t **object, const struct cli_mispredictions *from,
			    const struct sl_row *row);

#endif
