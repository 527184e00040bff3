#include "base/text.h"

#include <ctype.h>
#include <string.h>

#include "base/bits.h"

#define LONGEST_NAME 127

/* The length of the printable character at @text, or 0. */
static size_t printable_length(const uint8_t *text)
{
	/* By length: anything lower is a control character or an overlong form. */
	static const uint32_t lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t code = text[0] & (0x7fU >> length);

	if (text[0] < 0xc0 || text[0] > 0xf4)
		return text[0] >= ' ' && text[0] < 0x7f;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

void sl_text_escape(struct sl_buffer *out, const char *text)
{
	const uint8_t *at = (const uint8_t *)text;

	while (*at) {
		size_t run = 0, length;

		while ((length = printable_length(at + run)) != 0)
			run += length;
		sl_buffer_add(out, at, run);
		at += run;
		if (*at)
			sl_buffer_printf(out, "\\x%02x", *at++);
	}
}

/* Levenshtein's distance, ignoring case. @b is at most LONGEST_NAME long. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LONGEST_NAME + 1], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			size_t replace = diagonal + (tolower((unsigned char)*a) !=
						     tolower((unsigned char)b[j]));
			size_t insert_or_delete = SL_MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = SL_MIN(replace, insert_or_delete);
		}
	}
	return row[length];
}

void sl_suggest(struct sl_suggestion *suggestion, const char *candidate)
{
	size_t distance, tolerance = SL_MAX(strlen(suggestion->typed) / 3, 2);

	if (strlen(candidate) > LONGEST_NAME)
		return;
	distance = edit_distance(suggestion->typed, candidate);
	if (distance <= tolerance && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

void sl_text_markup(struct sl_buffer *out, const char *text)
{
	struct sl_buffer plain = { 0 };

	sl_text_escape(&plain, text);
	for (const char *c = sl_buffer_text(&plain); *c; c++) {
		if (strchr("&<>\"'", *c))
			sl_buffer_printf(out, "&#%d;", *c);
		else
			sl_buffer_add(out, c, 1);
	}
	out->failed |= plain.failed;
	sl_buffer_free(&plain);
}

void sl_text_write_xml(FILE *stream, const char *text)
{
	struct sl_buffer harmless = { 0 };

	sl_text_escape(&harmless, text);
	for (const char *at = sl_buffer_text(&harmless); *at; at++) {
		if (strchr("<>&\"'", *at)) {
			fprintf(stream, "&#%d;", *at);
		} else if (!strncmp(at, "\xef\xbf", 2) && (at[2] & 0xfe) == 0xbe) {
			fputs("&#xfffd;", stream); /* XML has no U+FFFE or U+FFFF. */
			at += 2;
		} else {
			putc(*at, stream);
		}
	}
	sl_buffer_free(&harmless);
}

struct sl_number_text sl_text_number(uint64_t number)
{
	struct sl_number_text grouped = { 0 };
	char digits[24], *out = grouped.text;
	int length = snprintf(digits, sizeof(digits), "%ju", (uintmax_t)number);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return grouped;
}
