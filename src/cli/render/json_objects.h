/*
 * The objects that several commands' JSON has, as docs/json.md describes them. More keys can be
 * added to each. They are NULL when memory runs out.
 */
#ifndef SL_CLI_RENDER_JSON_OBJECTS_H
#define SL_CLI_RENDER_JSON_OBJECTS_H

#include "analysis/stacks/stacks.h"
#include "base/json.h"

json_t *cli_describe_completeness(const struct sl_account *account);
json_t *cli_describe_account(const struct sl_account *account);
json_t *cli_describe_stacks(const struct sl_stacks *stacks);
json_t *cli_describe_function(const struct sl_function *function);
json_t *cli_describe_tally(const struct sl_stacks *stacks, uint32_t function,
			   const struct sl_tally *tally);
/* Sets "self", and for samples "samples". */
void cli_set_self(json_t **object, const struct sl_analysis *analysis, struct sl_cost self);
void cli_set_total(json_t **object, const struct sl_analysis *analysis, struct sl_cost total);
/* The source lines of an instruction: its own, then those that it is inlined into. */
json_t *cli_describe_frames(struct sl_image *image, uint64_t offset);
json_t *cli_describe_inline_stack(const struct sl_source_frame *frames, size_t depth);

#endif
