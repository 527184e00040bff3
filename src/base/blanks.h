/*
 * The blanks around what people type. Text that was pasted from a page or a mail brings no-break
 * and zero-width spaces along, which nobody can see.
 */
#ifndef SL_BASE_BLANKS_H
#define SL_BASE_BLANKS_H

#include <stddef.h>

/* The size in bytes of the blank that @text starts with, or 0. */
size_t sl_blank_size(const char *text);
const char *sl_skip_blanks(const char *text);
/* Drops the blanks at both ends. */
char *sl_trim(char *text);

#endif
