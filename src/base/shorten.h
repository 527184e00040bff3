/*
 * The one way to shorten a function's name. It first loses its template arguments, and then its
 * middle. The page's shorten(), in export/page/common.js, does the same.
 */
#ifndef SL_BASE_SHORTEN_H
#define SL_BASE_SHORTEN_H

#include "base/buffer.h"

#define SL_NAME_WIDTH 72 /* Characters, where nothing else limits them. */

/* Bytes of a name. */
struct sl_name_part {
	size_t start, end;
};

/* In characters. */
size_t sl_name_width(const char *name);
/* Appends @name in at most @width characters, with "…" for each part that is left out. */
void sl_shorten(struct sl_buffer *out, const char *name, size_t width);
/* The same, but the @count parts in @kept are shown as well. */
void sl_shorten_keeping(struct sl_buffer *out, const char *name, size_t width,
			const struct sl_name_part *kept, size_t count);

#endif
