#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "base/bits.h"

#define LONGEST_NAME	     127
#define FIRST_AFTER_CONTROLS 0xa0

/* The length of the printable character at @text, or 0. */
static size_t printable_length(const uint8_t *text)
{
	ucs4_t code;
	int length;

	if (*text < 0x80)
		return *text >= ' ' && *text < 0x7f;
	length = u8_strmbtouc(&code, text);
	return length > 0 && code >= FIRST_AFTER_CONTROLS ? (size_t)length : 0;
}

/* XML has no U+FFFE or U+FFFF. */
static bool is_special_in_markup(const char *text)
{
	return strchr("&<>\"'", *text) ||
	       (!strncmp(text, "\xef\xbf", 2) && (text[2] & 0xfe) == 0xbe);
}

/* Some characters as they are, and then how the one after them is spelt, if there is one. */
struct piece {
	const char *plain;
	size_t size;
	char spelling[16];
};

/* Takes the next piece off *@text. False at its end. */
static bool take_piece(const char **text, bool markup, struct piece *piece)
{
	const char *at = *text;
	size_t length;

	while ((length = printable_length((const uint8_t *)at)) &&
	       !(markup && is_special_in_markup(at)))
		at += length;
	*piece = (struct piece){ *text, (size_t)(at - *text), "" };
	if (length)
		snprintf(piece->spelling, sizeof(piece->spelling), "&#%d;",
			 length == 1 ? *at : 0xfffd);
	else if (*at)
		snprintf(piece->spelling, sizeof(piece->spelling), "\\x%02x", (uint8_t)*at++);
	*text = at + length;
	return *text != piece->plain;
}

static void append(struct sl_buffer *out, const char *text, bool markup)
{
	for (struct piece piece; take_piece(&text, markup, &piece);) {
		sl_buffer_add(out, piece.plain, piece.size);
		sl_buffer_add(out, piece.spelling, strlen(piece.spelling));
	}
}

static void put(FILE *stream, const char *text, bool markup)
{
	for (struct piece piece; take_piece(&text, markup, &piece);) {
		fwrite(piece.plain, 1, piece.size, stream);
		fputs(piece.spelling, stream);
	}
}

void sl_text_escape(struct sl_buffer *out, const char *text)
{
	append(out, text, false);
}

void sl_text_markup(struct sl_buffer *out, const char *text)
{
	append(out, text, true);
}

void sl_text_write(FILE *stream, const char *text)
{
	put(stream, text, false);
}

void sl_text_write_xml(FILE *stream, const char *text)
{
	put(stream, text, true);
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
