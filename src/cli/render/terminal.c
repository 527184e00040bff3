#include "cli/render/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/text.h"

static bool lost_text;

void cli_buffer_free(struct sl_buffer *buffer)
{
	lost_text |= buffer->failed;
	sl_buffer_free(buffer);
}

enum sl_status cli_check_buffers(struct sl_error *err)
{
	return lost_text ? sl_fail_memory(err) : SL_OK;
}

void cli_put_text(FILE *stream, const char *text)
{
	sl_text_write(stream, text);
}

void cli_put_formatted(FILE *stream, const char *format, va_list values)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, values);
	cli_put_text(stream, text);
}

void cli_say(const char *format, ...)
{
	va_list values;

	fputs("sightline: ", stderr);
	va_start(values, format);
	cli_put_formatted(stderr, format, values);
	va_end(values);
	fputc('\n', stderr);
}

int cli_fail(const struct sl_error *err, int exit_status)
{
	cli_say("%s", err->message);
	return exit_status;
}

static void print_warning(void *context, const char *message)
{
	(void)context;
	cli_say("warning: %s", message);
}

const struct sl_log cli_log = { .warn = print_warning };

void cli_put_bar(FILE *stream, double share, int width)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int left = (int)(SL_MIN(share, 1) * width * 8 + 0.5);

	for (int column = 0; column < width; column++, left -= 8)
		fputs(eighths[SL_MAX(SL_MIN(left, 8), 0)], stream);
}

void cli_heading(const char *format, ...)
{
	va_list values;

	fputs(cli_paint(CLI_BOLD), stdout);
	va_start(values, format);
	cli_put_formatted(stdout, format, values);
	va_end(values);
	puts(cli_paint(CLI_PLAIN));
}

bool cli_is_terminal(FILE *stream)
{
	const char *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

const char *cli_paint(enum cli_style style)
{
	static const char *const codes[] = {
		[CLI_PLAIN] = "\033[0m", [CLI_BOLD] = "\033[1m",   [CLI_DIM] = "\033[2m",
		[CLI_RED] = "\033[31m",	 [CLI_GREEN] = "\033[32m", [CLI_YELLOW] = "\033[33m",
		[CLI_CYAN] = "\033[36m",
	};
	static bool known, coloured;

	if (!known) {
		const char *refused = getenv("NO_COLOR");

		coloured = cli_is_terminal(stdout) && !(refused && *refused);
		known = true;
	}
	return coloured ? codes[style] : "";
}
