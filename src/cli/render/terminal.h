/*
 * Writing to the terminal: messages, colour, and text from users and captures.
 *
 * The files of this room turn the library's results into tables, pictures and JSON. They parse no
 * options and choose no exit status. All text from outside passes through the functions here, or
 * those of base/json.h, so that a control character in it cannot act on the terminal.
 */
#ifndef SL_CLI_RENDER_TERMINAL_H
#define SL_CLI_RENDER_TERMINAL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"
#include "cli/render/figures.h"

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

#endif
