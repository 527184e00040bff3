#include "cli/cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/text.h"

void cli_put_text(FILE *stream, const char *text)
{
	struct sl_buffer safe = { 0 };

	sl_text_escape(&safe, text);
	fputs(sl_buffer_text(&safe), stream);
	sl_buffer_free(&safe);
}

void cli_say(const char *format, ...)
{
	char line[2048];
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	fputs("sightline: ", stderr);
	cli_put_text(stderr, line);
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

bool cli_use_colour(FILE *stream)
{
	const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(refused && *refused) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

struct cli_figure cli_count(unsigned long long count)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s", sl_text_number(count).text);
	return figure;
}

/* Each of the @count units is a thousand times the one before. */
static struct cli_figure scaled(unsigned long long amount, const char *const *units, size_t count,
				int decimals)
{
	struct cli_figure figure;
	double value = (double)amount;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < count; unit++)
		value /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", unit ? decimals : 0, value,
		 units[unit]);
	return figure;
}

struct cli_figure cli_bytes(unsigned long long bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };

	return scaled(bytes, units, SL_COUNT(units), 1);
}

struct cli_figure cli_duration(unsigned long long nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return scaled(nanoseconds, units, SL_COUNT(units), 2);
}

struct cli_figure cli_instant(unsigned long long nanoseconds)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%llu.%09llus", nanoseconds / 1000000000,
		 nanoseconds % 1000000000);
	return figure;
}

struct cli_figure cli_change(unsigned long long before, unsigned long long after)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%c%s", after < before ? '-' : '+',
		 cli_count(after < before ? before - after : after - before).text);
	return figure;
}
