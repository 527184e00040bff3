/* Text that came from users or captures. */
#ifndef SL_BASE_TEXT_H
#define SL_BASE_TEXT_H

#include <stdio.h>

#include "base/buffer.h"

/* Appends @text as valid UTF-8 with no control characters: any other byte becomes \xNN. */
void sl_text_escape(struct sl_buffer *out, const char *text);
/* The same, and safe inside an XML or HTML element or quoted attribute. */
void sl_text_markup(struct sl_buffer *out, const char *text);
/* Those two, to a stream. They need no memory. */
void sl_text_write(FILE *stream, const char *text);
void sl_text_write_xml(FILE *stream, const char *text);

struct sl_number_text {
	char text[27];
};

/* Meant to be used in place: sl_text_number(n).text is like "1,234,567". */
struct sl_number_text sl_text_number(uint64_t number);

/* Finds the name that a mistyped one was meant to be. Set .typed, then offer each candidate. */
struct sl_suggestion {
	const char *typed;
	const char *best; /* Borrowed. NULL while nothing is close enough. */
	size_t distance;
};

void sl_suggest(struct sl_suggestion *suggestion, const char *candidate);

#endif
