#include "base/blanks.h"

#include <unictype.h>
#include <unistr.h>

size_t sl_blank_size(const char *text)
{
	ucs4_t code;
	int size = u8_strmbtouc(&code, (const uint8_t *)text);

	return size > 0 && (uc_is_property_white_space(code) || uc_is_property_zero_width(code))
		       ? (size_t)size
		       : 0;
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
