/*
 * A baseline, or the JSON of stat, holds only figures. It opens as an empty capture for a reader
 * that has asked for that, and then parses the file: see analysis/queries/baseline.h.
 */
#include "capture/formats.h"

#define START_SIZE 256
#define FIRST_KEY  "\"source\""

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	const struct sl_file *file = &capture->file;

	(void)options;
	return file->size && file->data[0] == '{' &&
	       memmem(file->data, SL_MIN(file->size, START_SIZE), FIRST_KEY, strlen(FIRST_KEY));
}

static enum sl_status open_baseline(struct sl_capture *capture,
				    const struct sl_read_options *options, struct sl_error *err)
{
	if (options->takes_baselines)
		return SL_OK;
	return sl_fail(
		err, SL_E_FORMAT,
		"%s is not a capture, but holds only figures; compare it with 'sightline diff'",
		capture->path);
}

const struct sl_capture_format sl_baseline_format = {
	.name = "baseline",
	.recognises = recognises,
	.open = open_baseline,
};
