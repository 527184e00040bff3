/* What the browser has read of its captures. Another event or thread is another reading. */
#ifndef SL_CLI_BROWSER_CONTENTS_H
#define SL_CLI_BROWSER_CONTENTS_H

#include "analysis/profile/branches.h"
#include "analysis/profile/profile.h"
#include "analysis/source/listing.h"
#include "analysis/stacks/stacks.h"

/* How to read. */
struct cli_reading {
	const char *event; /* As sl_weighting takes it. It must outlive the contents. */
	bool one_thread;
	int32_t tid;
	bool no_inline;
	const char *source_folder;
};

struct cli_contents {
	struct cli_reading reading;
	struct sl_input input;
	struct sl_analysis analysis;
	struct sl_stacks stacks;
	struct sl_profile profile;
	struct sl_branches branches;
	struct sl_lister lister;

	sl_tallies functions;
	struct sl_cost all;
	bool has_totals, has_calls; /* Some function has more than itself; some was called. */
};

/*
 * @kept holds the open captures. If it has none they are read from @input, and are left in it. It
 * is NULL if they are always to be read anew.
 */
enum sl_status cli_contents_read(const struct sl_input *input, const struct cli_reading *reading,
				 struct sl_analysis *kept, struct cli_contents **contents,
				 struct sl_error *err);
/* Accepts NULL. */
void cli_contents_free(struct cli_contents *contents);

/* Appends what was counted, how far to trust it, and what is missing. */
void cli_contents_summarise(const struct cli_contents *contents, struct sl_buffer *text);
/* The same in every reading, so that views keep their place. It is never 0. */
uint64_t cli_function_id(const struct sl_function *function);
/* NULL if that function has no weight in this reading. */
const struct sl_function_tally *cli_contents_find(const struct cli_contents *contents, uint64_t id);

static inline const struct sl_function *cli_contents_function(const struct cli_contents *contents,
							      uint32_t number)
{
	return sl_function_numbered(&contents->analysis.functions, number);
}

#endif
