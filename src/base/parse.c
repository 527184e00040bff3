#include "base/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bits.h"
#include "base/blanks.h"

struct unit {
	const char *name; /* NULL ends a list. */
	uint64_t scale;
};

static const struct unit size_units[] = {
	{ "", 1 },
	{ "b", 1 },
	{ "k", SL_BIT(10) },
	{ "kb", SL_BIT(10) },
	{ "kib", SL_BIT(10) },
	{ "m", SL_BIT(20) },
	{ "mb", SL_BIT(20) },
	{ "mib", SL_BIT(20) },
	{ "g", SL_BIT(30) },
	{ "gb", SL_BIT(30) },
	{ "gib", SL_BIT(30) },
	{ NULL, 0 },
};

static const struct unit time_units[] = {
	{ "ns", 1 },
	{ "us", SL_MICROSECOND },
	{ "\u00b5s", SL_MICROSECOND }, /* The micro sign, */
	{ "\u03bcs", SL_MICROSECOND }, /* and the Greek letter that looks the same. */
	{ "usec", SL_MICROSECOND },
	{ "ms", SL_MILLISECOND },
	{ "msec", SL_MILLISECOND },
	{ "s", SL_SECOND },
	{ "sec", SL_SECOND },
	{ "min", 60 * SL_SECOND },
	{ "h", 3600 * SL_SECOND },
	{ NULL, 0 },
};

/* Returns where the integer ends, or NULL if there is none or it is too large. */
static const char *scan_integer(const char *text, uint64_t *value)
{
	char *end;

	text = sl_skip_blanks(text);
	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return errno ? NULL : end;
}

/* Reads what follows a decimal point as billionths, whatever the locale. */
static const char *scan_fraction(const char *text, uint64_t *billionths)
{
	*billionths = 0;
	if (*text != '.')
		return text;
	for (uint64_t weight = SL_SECOND / 10; isdigit((unsigned char)*++text); weight /= 10)
		*billionths += (uint64_t)(*text - '0') * weight;
	return text;
}

static bool is_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(text, word, length) == 0 && !*sl_skip_blanks(text + length);
}

/* There is no part of a byte: "4.096" is more likely a European's 4096, and so is refused. */
static bool scan_quantity(const char *text, const struct unit *unit, uint64_t *value)
{
	uint64_t whole = 0, billionths;

	text = sl_skip_blanks(text);
	if (text[0] != '.' || !isdigit((unsigned char)text[1]))
		text = scan_integer(text, &whole);
	if (!text)
		return false;
	text = sl_skip_blanks(scan_fraction(text, &billionths));
	while (unit->name && !is_word(text, unit->name))
		unit++;
	return unit->name && (unit->scale > 1 || !billionths) &&
	       !__builtin_mul_overflow(whole, unit->scale, &whole) &&
	       !__builtin_add_overflow(whole, (__uint128_t)billionths * unit->scale / SL_SECOND,
				       value);
}

enum sl_status sl_parse_number(const char *text, uint64_t *number, struct sl_error *err)
{
	const char *end = scan_integer(text, number);

	if (end && !*sl_skip_blanks(end))
		return SL_OK;
	return sl_fail(err, SL_E_INVALID, "'%s' is not a whole number; write it like 1000 or 0x3e8",
		       text);
}

enum sl_status sl_parse_size(const char *text, uint64_t *bytes, struct sl_error *err)
{
	if (scan_quantity(text, size_units, bytes))
		return SL_OK;
	return sl_fail(err, SL_E_INVALID, "'%s' is not a size; write it like 4096, 64K or 4M",
		       text);
}

enum sl_status sl_parse_time(const char *text, uint64_t *nanoseconds, struct sl_error *err)
{
	if (scan_quantity(text, time_units, nanoseconds))
		return SL_OK;
	return sl_fail(err, SL_E_INVALID, "'%s' is not a time; write a number with ns, us, ms or s",
		       text);
}
