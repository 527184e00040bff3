/* A profile's sampled events side by side, each in a column of estimated counts. */
#ifndef SL_CLI_RENDER_COLUMNS_H
#define SL_CLI_RENDER_COLUMNS_H

#include <jansson.h>

#include "analysis/profile/profile.h"

#define CLI_WIDEST_COLUMN 32

/* Each column ends with a blank, and a profile with no columns gives an empty text. */
struct cli_columns {
	char text[SL_MAX_COLUMNS * (CLI_WIDEST_COLUMN + 2) + 1];
};

/* Not yet escaped. */
struct cli_columns cli_column_titles(const struct sl_profile *profile);
/* Blanks if @columns is NULL. */
struct cli_columns cli_column_figures(const struct sl_profile *profile,
				      const struct sl_columns *columns);
/* Adds the key "events", if there are columns. @total may be NULL. */
void cli_set_columns(json_t **object, const struct sl_profile *profile, struct sl_columns self,
		     const struct sl_columns *total);

#endif
