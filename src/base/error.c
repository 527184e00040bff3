#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

SL_PRINTF(2, 0)
static void describe(struct sl_error *err, const char *format, va_list values, const char *cause)
{
	int length = vsnprintf(err->message, sizeof(err->message), format, values);

	if (cause && length >= 0 && (size_t)length < sizeof(err->message))
		snprintf(err->message + length, sizeof(err->message) - (size_t)length, ": %s",
			 cause);
}

void sl_error_set(struct sl_error *err, enum sl_status status, int errnum, const char *format, ...)
{
	va_list values;

	if (!err)
		return;
	err->status = status;
	err->errnum = errnum;
	va_start(values, format);
	describe(err, format, values, NULL);
	va_end(values);
}

void sl_error_set_errno(struct sl_error *err, const char *format, ...)
{
	char cause[128];
	va_list values;

	if (!err)
		return;
	err->status = SL_E_SYSTEM;
	err->errnum = errno;
	va_start(values, format);
	describe(err, format, values, strerror_r(err->errnum, cause, sizeof(cause)));
	va_end(values);
}

void sl_error_prefix(struct sl_error *err, const char *format, ...)
{
	struct sl_error inner;
	va_list values;

	if (!err)
		return;
	inner = *err;
	va_start(values, format);
	describe(err, format, values, inner.message);
	va_end(values);
}

enum sl_status sl_pass_shortage(const struct sl_error *why, struct sl_error *err)
{
	if (why->status != SL_E_MEMORY && why->errnum != ENOMEM && why->errnum != EMFILE &&
	    why->errnum != ENFILE)
		return SL_OK;
	if (err)
		*err = *why;
	return why->status;
}

void sl_warn(const struct sl_log *log, const char *format, ...)
{
	struct sl_error warning;
	va_list values;

	if (!log || !log->warn)
		return;
	va_start(values, format);
	describe(&warning, format, values, NULL);
	va_end(values);
	log->warn(log->context, warning.message);
}
