#include "export/export.h"

#include <strings.h>

#include "base/text.h"
#include "export/destination.h"
#include "export/formats.h"
#include "export/per_binary.h"
#include "export/picture.h"

#define ADDRESS_OF(name) &sl_export_##name,
static const struct sl_export_format *const formats[] = { SL_EXPORT_FORMATS(ADDRESS_OF) NULL };

const struct sl_export_format *sl_export_format_at(size_t index)
{
	return index < SL_COUNT(formats) ? formats[index] : NULL;
}

static enum sl_status fail_with_list(const char *name, struct sl_error *err)
{
	struct sl_buffer list = { 0 };

	for (size_t i = 0; formats[i]; i++)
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

	for (size_t i = 0; formats[i]; i++) {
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

/* One that was ignored in silence would look as if it had selected something. */
static void warn_of_idle_options(const struct sl_export_format *format,
				 const struct sl_export *request)
{
	const struct {
		const char *name;
		bool given, used;
	} options[] = {
		{ "--binary", request->binary, format->write_binary },
		{ "--gcc", request->gcc, format->takes_gcc },
		{ "--autofdo", request->autofdo, format->takes_autofdo },
		{ "--allow-missing", request->allow_missing,
		  format->takes_allow_missing || !format->write_binary },
		{ "--period", request->period, format->takes_period },
		{ "--event", request->event, format->draw || format->takes_event },
		{ "--baseline", request->baseline, format->takes_baseline },
		{ "--arguments", request->with_arguments, format->has_title },
		{ "--source-dir", request->source_folder, format->has_listings },
		{ "--max-calls", request->max_calls, format->max_calls },
	};

	for (size_t i = 0; i < SL_COUNT(options); i++)
		if (options[i].given && !options[i].used)
			sl_warn(request->input->log, "%s has no effect on the format %s",
				options[i].name, format->name);
}

enum sl_status sl_export_write(const struct sl_export_format *format, struct sl_export *request,
			       struct sl_error *err)
{
	if (format->one_capture && request->input->count != 1)
		return sl_fail(err, SL_E_INVALID,
			       "the format %s holds one capture; export each on its own",
			       format->name);
	request->formats = formats;
	request->replaces = format->read_as;
	SL_TRY(sl_export_check_destination(request, request->output, err));
	request->input->read.images->exporting = true;
	warn_of_idle_options(format, request);
	if (format->write_binary)
		return sl_export_binaries(request, format, err);
	return format->draw ? sl_export_picture(request, format, err) : format->write(request, err);
}
