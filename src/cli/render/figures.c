#include "cli/render/figures.h"

#include <inttypes.h>

#include "base/bits.h"
#include "base/parse.h"
#include "base/text.h"

struct cli_figure cli_count(uint64_t count)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s", sl_text_number(count).text);
	return figure;
}

/* Each of the @count units is a thousand times the one before. */
static struct cli_figure scaled(uint64_t amount, const char *const *units, size_t count,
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

struct cli_figure cli_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };

	return scaled(bytes, units, SL_COUNT(units), 1);
}

struct cli_figure cli_duration(uint64_t nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return scaled(nanoseconds, units, SL_COUNT(units), 2);
}

struct cli_figure cli_instant(uint64_t nanoseconds)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%" PRIu64 ".%09" PRIu64 "s",
		 nanoseconds / SL_SECOND, nanoseconds % SL_SECOND);
	return figure;
}

struct cli_figure cli_change(uint64_t before, uint64_t after)
{
	struct cli_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%c%s", after < before ? '-' : '+',
		 cli_count(after < before ? before - after : after - before).text);
	return figure;
}
