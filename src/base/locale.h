/*
 * Reading names and numbers in the C locale, whatever the calling program has chosen. In Turkish,
 * "I" is not the capital of "i"; in German, "0.5" is no number.
 */
#ifndef SL_BASE_LOCALE_H
#define SL_BASE_LOCALE_H

#include <locale.h>

/* For this thread only. Returns the locale to go back to. */
static inline locale_t sl_locale_enter(void)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	return plain ? uselocale(plain) : NULL;
}

static inline void sl_locale_leave(locale_t callers)
{
	if (callers)
		freelocale(uselocale(callers));
}

#endif
