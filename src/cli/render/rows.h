/* What the tables of several commands have in common. */
#ifndef SL_CLI_RENDER_ROWS_H
#define SL_CLI_RENDER_ROWS_H

#include "analysis/input/functions.h"
#include "cli/render/terminal.h"

/* Follows the name of an inlined function. */
void cli_mark_inlined(void);
/* Writes the function's title, and says so if it is inlined. */
void cli_put_name(const struct sl_function *function);
/* The same, and then its image's name if it has one. */
void cli_put_function(const struct sl_function *function);
/* For a row of a tree: the name, and the image only of code that has no name. */
void cli_put_frame(const struct sl_function *function);
/* Says how many of a table's @count rows --top has left out, if any. */
void cli_put_rest(uint64_t top, size_t count);
/* A blank line, and then whose samples the table holds, unless @event is NULL. */
void cli_start_table(const char *event);

#endif
