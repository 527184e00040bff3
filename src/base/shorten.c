#include "base/shorten.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

#define ELLIPSIS "…"
#define OPERATOR "operator"

struct name {
	const char *text;
	size_t size;
	bool *hidden; /* For each byte. */
};

static bool is_first_byte(char byte)
{
	return (byte & 0xc0) != 0x80;
}

size_t sl_name_width(const char *name)
{
	size_t width = 0;

	while (*name)
		width += is_first_byte(*name++);
	return width;
}

/* The length of the sign at @at, if that is the name of an operator such as "<<". */
static size_t operator_sign(const char *text, size_t at)
{
	if (at < strlen(OPERATOR) ||
	    memcmp(text + at - strlen(OPERATOR), OPERATOR, strlen(OPERATOR)) != 0)
		return 0;
	return strspn(text + at, text[at] == '<' ? "<=>" : "->=");
}

/* Rust's "<T as Trait>::f" and "a::<impl T>::f" have brackets that are no arguments. */
static void hide_arguments(struct name *name)
{
	size_t depth = 0, sign = 0;

	for (size_t at = 0; at < name->size; at++) {
		const int letter = (unsigned char)name->text[at],
			  before = at ? (unsigned char)name->text[at - 1] : ':';

		sign = sign > 1 ? sign - 1 : operator_sign(name->text, at);
		if (!sign && depth && letter == '>' && before != '-')
			depth--;
		name->hidden[at] = depth;
		if (!sign && letter == '<' && (depth || !strchr(":<&", before)))
			depth++;
	}
}

/* Whether a character of the result begins here. Each hidden stretch makes one. */
static bool begins_character(const struct name *name, size_t at)
{
	return name->hidden[at] ? !at || !name->hidden[at - 1] : is_first_byte(name->text[at]);
}

static size_t width_of(const struct name *name)
{
	size_t width = 0;

	for (size_t at = 0; at < name->size; at++)
		width += begins_character(name, at);
	return width;
}

/* The end of a name says the most, so it gets two thirds. */
static void hide_middle(struct name *name, size_t width)
{
	const size_t head = (width - 1) / 3, tail_start = width_of(name) - (width - 1 - head);
	size_t from = 0, to = name->size;

	for (size_t at = 0, seen = 0; at < name->size; at++) {
		if (!begins_character(name, at))
			continue;
		from = seen == head ? at : from;
		to = seen++ == tail_start ? at : to;
	}
	memset(name->hidden + from, true, to - from);
}

void sl_shorten_keeping(struct sl_buffer *out, const char *name, size_t width,
			const struct sl_name_part *kept, size_t count)
{
	struct name parts = { name, strlen(name), NULL };

	if (sl_name_width(name) <= width) {
		sl_buffer_add(out, name, parts.size);
		return;
	}
	parts.hidden = calloc(parts.size, sizeof(bool));
	if (!parts.hidden) {
		out->failed = true;
		return;
	}
	hide_arguments(&parts);
	if (width_of(&parts) > width)
		hide_middle(&parts, SL_MAX(width, 1));
	for (size_t i = 0; i < count; i++)
		memset(parts.hidden + kept[i].start, false, kept[i].end - kept[i].start);
	for (size_t at = 0, end; at < parts.size; at = end) {
		for (end = at; end < parts.size && parts.hidden[end] == parts.hidden[at];)
			end++;
		if (parts.hidden[at])
			sl_buffer_add(out, ELLIPSIS, strlen(ELLIPSIS));
		else
			sl_buffer_add(out, name + at, end - at);
	}
	free(parts.hidden);
}

void sl_shorten(struct sl_buffer *out, const char *name, size_t width)
{
	sl_shorten_keeping(out, name, width, NULL, 0);
}
