#include "arch/core_names.h"

#include <string.h>

#include "base/bits.h"

static const char *after(const char *name)
{
	name += strcspn(name, "+");
	return name + (*name == '+');
}

static bool has(const char *names, const char *name, size_t length)
{
	for (; *names; names = after(names))
		if (strcspn(names, "+") == length && memcmp(names, name, length) == 0)
			return true;
	return false;
}

void sl_core_names_add(struct sl_buffer *names, const char *more)
{
	for (; *more && names->size < SL_MAX_CORE_NAMES; more = after(more)) {
		const size_t length = strcspn(more, "+");

		if (length && !has(sl_buffer_text(names), more, length))
			sl_buffer_printf(names, "%s%.*s", names->size ? "+" : "",
					 (int)SL_MIN(length, SL_MAX_CORE_NAMES), more);
	}
}
