/* What diff prints: a table for the terminal, Markdown, or JSON. */
#ifndef SL_CLI_RENDER_DIFF_OUTPUT_H
#define SL_CLI_RENDER_DIFF_OUTPUT_H

#include "analysis/queries/limits.h"
#include "cli/render/terminal.h"

struct cli_comparison {
	struct sl_diff diff;
	uint64_t rows;
	bool has_limits;
	sl_limit_verdicts verdicts;
	struct sl_error refusal; /* If its status is not SL_OK, the limits could not be judged. */
};

void cli_diff_print(const struct cli_comparison *comparison);
void cli_diff_print_markdown(const struct cli_comparison *comparison);
/* NULL when memory runs out. */
json_t *cli_diff_json(const struct cli_comparison *comparison);

/* The words that those share. */

typedef void cli_name_writer(struct sl_buffer *text, const char *name);

bool cli_diff_passed(const struct cli_comparison *comparison);
/* What the event's figures are worth: "exact", or "estimated from samples". */
const char *cli_diff_worth(const struct sl_diff *diff, const struct sl_event_diff *event);
/* "+1.25%", "new" or "gone". */
struct cli_figure cli_diff_growth(const uint64_t counts[SL_BOTH_SIDES]);
/* Appends a sentence on the sides' cores and models, if the figures depend on those. */
void cli_diff_describe_origins(const struct sl_diff *diff, struct sl_buffer *text);
/* Appends why a limit was exceeded. @put_name appends each name from the program or the user. */
void cli_diff_describe_excess(const struct sl_limit_verdict *verdict, struct sl_buffer *text,
			      cli_name_writer *put_name);

#define CLI_DIFF_FLATTENED \
	"One side has no debug information, so inlined code counts for the function that it is in."

#endif
