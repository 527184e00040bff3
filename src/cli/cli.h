/* What every command shares: exit statuses, messages, colour and figures. */
#ifndef SL_CLI_CLI_H
#define SL_CLI_CLI_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"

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

/* Frees text that was built to be printed. If any of it was lost, the command will fail. */
void cli_buffer_free(struct sl_buffer *buffer);
enum sl_status cli_check_buffers(struct sl_error *err);

/* Writes text from a capture or a user with control characters made harmless. */
void cli_put_text(FILE *stream, const char *text);
SL_PRINTF(2, 0) void cli_put_formatted(FILE *stream, const char *format, va_list values);
/* A bar that fills @share of @width columns. */
void cli_put_bar(FILE *stream, double share, int width);
/* Writes a line to stdout, in bold. */
SL_PRINTF(1, 2) void cli_heading(const char *format, ...);

enum cli_style {
	CLI_PLAIN,
	CLI_BOLD,
	CLI_DIM,
	CLI_RED,
	CLI_GREEN,
	CLI_YELLOW,
	CLI_CYAN
};

/* Whether @stream is a terminal that understands escape sequences. */
bool cli_is_terminal(FILE *stream);
/* What switches stdout to @style: nothing, unless it shows colour. */
const char *cli_paint(enum cli_style style);

/* Meant to be used in place: printf("%s", cli_count(n).text). */
struct cli_figure {
	char text[32];
};

struct cli_figure cli_count(uint64_t count);	      /* 1,234,567 */
struct cli_figure cli_bytes(uint64_t bytes);	      /* 1.2 MB */
struct cli_figure cli_duration(uint64_t nanoseconds); /* 1.23 ms */
struct cli_figure cli_instant(uint64_t nanoseconds);  /* 1.000234567s, as --time takes it */
struct cli_figure cli_change(uint64_t before, uint64_t after); /* +1,234 */

static inline const char *cli_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline double cli_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

/* How many of @count rows --top lets through. */
static inline size_t cli_top_rows(uint64_t top, size_t count)
{
	return top && top < count ? top : count;
}

#endif
