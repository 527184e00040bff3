/* Refusing a file that holds too much. */
#ifndef SL_BASE_LIMIT_H
#define SL_BASE_LIMIT_H

#include "base/bits.h"
#include "base/text.h"

/* Fails if @count of @what, which the file at @path has, is past @limit. */
static inline enum sl_status sl_check_limit(const char *path, size_t count, size_t limit,
					    const char *what, struct sl_error *err)
{
	if (SL_LIKELY(count <= limit))
		return SL_OK;
	return sl_fail(err, SL_E_LIMIT, "%s has more than %s %s, which is the limit", path,
		       sl_text_number(limit).text, what);
}

#endif
