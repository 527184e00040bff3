/* What every command shares: exit statuses, messages and figures. */
#ifndef SL_CLI_CLI_H
#define SL_CLI_CLI_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

enum cli_exit {
	CLI_OK = 0,
	CLI_FAILED = 1,
	CLI_USAGE = 2,
	CLI_LOSS = 3,	      /* With --strict. */
	CLI_RUN_FAILED = 125, /* From commands that otherwise pass on a program's status. */
};

/* Each command is one file, which defines one of these, and one row in commands.h. */
struct cli_command {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv); /* argv[0] is the command's name. */
};

/* One line on stderr, after "sightline: ", with control characters made harmless. */
SL_PRINTF(1, 2) void cli_say(const char *format, ...);
/* Says what went wrong, and returns @exit_status. */
int cli_fail(const struct sl_error *err, int exit_status);
/* Prints the library's warnings. */
extern const struct sl_log cli_log;

/* Writes text from a capture or a user with control characters made harmless. */
void cli_put_text(FILE *stream, const char *text);
bool cli_use_colour(FILE *stream);

/* Meant to be used in place: printf("%s", cli_count(n).text). */
struct cli_figure {
	char text[32];
};

struct cli_figure cli_count(unsigned long long count);		/* 1,234,567 */
struct cli_figure cli_bytes(unsigned long long bytes);		/* 1.2 MB */
struct cli_figure cli_duration(unsigned long long nanoseconds); /* 1.23 ms */

/* "s", unless @count is 1. */
static inline const char *cli_plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}
struct cli_figure
cli_instant(unsigned long long nanoseconds); /* 1.000234567s, as --time takes it */
struct cli_figure cli_change(unsigned long long before, unsigned long long after); /* +1,234 */

#endif
