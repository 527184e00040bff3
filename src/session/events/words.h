/* Cutting up the text of events, filters and triggers, in place. */
#ifndef SL_SESSION_EVENTS_WORDS_H
#define SL_SESSION_EVENTS_WORDS_H

#include "base/blanks.h"
#include "kernel/kernel.h"

/* The first of @marks that is not between single quotes; else the text's end. */
char *sl_find_unquoted(char *text, const char *marks);
/* Ends @text at the first of @marks outside quotes, and returns what followed it; else NULL. */
char *sl_cut_at(char *text, const char *marks);
/* Appends @names with commas between them, or "none". */
void sl_join_names(struct sl_buffer *text, const sl_names *names);

#endif
