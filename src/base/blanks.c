#include "base/blanks.h"

#include <string.h>

#include "base/bits.h"

size_t sl_blank_size(const char *text)
{
	/* No-break, en, em, figure, thin, zero-width, narrow, ideographic; a byte order mark. */
	static const char wide[][4] = { "\u00a0", "\u2002", "\u2003", "\u2007", "\u2009",
					"\u200b", "\u202f", "\u3000", "\ufeff" };

	if ((unsigned char)*text < 0x80)
		return *text == ' ' || (*text >= '\t' && *text <= '\r');
	for (size_t i = 0; i < SL_COUNT(wide); i++)
		if (strncmp(text, wide[i], strlen(wide[i])) == 0)
			return strlen(wide[i]);
	return 0;
}

const char *sl_skip_blanks(const char *text)
{
	for (size_t size; (size = sl_blank_size(text));)
		text += size;
	return text;
}

char *sl_trim(char *text)
{
	char *start = (char *)sl_skip_blanks(text), *end = start;

	for (char *at = start; *at; at = (char *)sl_skip_blanks(at))
		end = ++at;
	*end = '\0';
	return start;
}
