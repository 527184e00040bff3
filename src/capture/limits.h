/* How much a capture may hold. docs/reliability.md lists these with the other limits. */
#ifndef SL_CAPTURE_LIMITS_H
#define SL_CAPTURE_LIMITS_H

#include "base/bits.h"
#include "base/text.h"

#define SL_MAX_CAPTURE_EVENTS SL_BIT(16)
#define SL_MAX_CAPTURE_FILES  SL_BIT(20) /* Programs and libraries, or the members of a bundle. */
#define SL_MAX_CAPTURE_FACTS  SL_BIT(22)
#define SL_MAX_DATA_FILES     SL_BIT(12) /* data.0 and on. */
/* Of each kind that is held in memory: IDs of events, AUX records, a profile's blocks and so on. */
#define SL_MAX_HELD_RECORDS SL_BIT(24)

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
