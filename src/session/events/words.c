#include "session/events/words.h"

char *sl_find_unquoted(char *text, const char *marks)
{
	for (bool quoted = false; *text && (quoted || !strchr(marks, *text)); text++)
		quoted ^= *text == '\'';
	return text;
}

char *sl_cut_at(char *text, const char *marks)
{
	char *mark = sl_find_unquoted(text, marks);

	if (!*mark)
		return NULL;
	*mark = '\0';
	return mark + 1;
}

void sl_join_names(struct sl_buffer *text, const sl_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		sl_buffer_printf(text, "%s%s", i ? ", " : "", names->items[i]);
	if (!names->count)
		sl_buffer_printf(text, "none");
}
