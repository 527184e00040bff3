#include "export/export.h"

#include <strings.h>

#include "base/text.h"
#include "export/formats.h"

#define ADDRESS_OF(name) &sl_export_##name,
static const struct sl_export_format *const formats[] = { SL_EXPORT_FORMATS(ADDRESS_OF) };

const struct sl_export_format *sl_export_format_at(size_t index)
{
	return index < SL_COUNT(formats) ? formats[index] : NULL;
}

enum sl_status sl_export_format_named(const char *name, const struct sl_export_format **format,
				      struct sl_error *err)
{
	struct sl_suggestion nearest = { .typed = name };

	for (size_t i = 0; (*format = sl_export_format_at(i)); i++) {
		if (strcasecmp(name, (*format)->name) == 0)
			return SL_OK;
		sl_suggest(&nearest, (*format)->name);
	}
	if (nearest.best)
		return sl_fail(err, SL_E_INVALID, "there is no format '%s'; did you mean '%s'?",
			       name, nearest.best);
	return sl_fail(err, SL_E_INVALID, "there is no format '%s'; see 'sightline export --help'",
		       name);
}

enum sl_status sl_export_open_one(const struct sl_export *request, struct sl_capture **capture,
				  struct sl_error *err)
{
	const struct sl_input *input = request->input;

	if (input->count != 1)
		return sl_fail(err, SL_E_INVALID,
			       "this format holds one capture; export each on its own");
	return sl_capture_open(input->paths[0], &input->read, capture, err);
}
