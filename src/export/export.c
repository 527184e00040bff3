#include "export/export.h"

#include <strings.h>

#include "base/text.h"
#include "export/formats.h"
#include "export/per_binary.h"
#include "export/picture.h"

#define ADDRESS_OF(name) &sl_export_##name,
static const struct sl_export_format *const formats[] = { SL_EXPORT_FORMATS(ADDRESS_OF) };

const struct sl_export_format *sl_export_format_at(size_t index)
{
	return index < SL_COUNT(formats) ? formats[index] : NULL;
}

static enum sl_status fail_with_list(const char *name, struct sl_error *err)
{
	struct sl_buffer list = { 0 };

	for (size_t i = 0; i < SL_COUNT(formats); i++)
		sl_buffer_printf(&list, "%s%s", i ? ", " : "", formats[i]->name);
	sl_error_set(err, SL_E_INVALID, 0, "there is no format '%s'; give one of: %s", name,
		     sl_buffer_text(&list));
	sl_buffer_free(&list);
	return SL_E_INVALID;
}

enum sl_status sl_export_format_named(const char *name, const struct sl_export_format **format,
				      struct sl_error *err)
{
	struct sl_suggestion nearest = { .typed = name };

	for (size_t i = 0; i < SL_COUNT(formats); i++) {
		if (strcasecmp(name, formats[i]->name) == 0) {
			*format = formats[i];
			return SL_OK;
		}
		sl_suggest(&nearest, formats[i]->name);
	}
	if (!nearest.best)
		return fail_with_list(name, err);
	return sl_fail(err, SL_E_INVALID, "there is no format '%s'; did you mean '%s'?", name,
		       nearest.best);
}

/* One that was silently ignored would look as if it had selected something. */
static const char *idle_option(const struct sl_export_format *format,
			       const struct sl_export *request)
{
	if (request->binary && !format->write_binary)
		return "--binary";
	if (request->gcc && !format->takes_gcc)
		return "--gcc";
	if (request->period && !format->takes_period)
		return "--period";
	if (request->event && !format->draw)
		return "--event";
	if (request->source_folder && !format->has_listings)
		return "--source-dir";
	return request->max_calls && !format->max_calls ? "--max-calls" : NULL;
}

enum sl_status sl_export_write(const struct sl_export_format *format, struct sl_export *request,
			       struct sl_error *err)
{
	const char *idle = idle_option(format, request);

	if (idle)
		return sl_fail(err, SL_E_INVALID, "the format %s has no use for %s; leave it out",
			       format->name, idle);
	if (format->one_capture && request->input->count != 1)
		return sl_fail(err, SL_E_INVALID,
			       "the format %s holds one capture; export each on its own",
			       format->name);
	if (format->write_binary)
		return sl_export_binaries(request, format, err);
	return format->draw ? sl_export_picture(request, format, err) : format->write(request, err);
}

void sl_export_note_losses(struct sl_export *request, const struct sl_account *account)
{
	sl_account_warn(account, request->input->log);
	request->lost = sl_account_has_loss(account);
}
