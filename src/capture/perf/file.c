/* perf.data as a capture format: a file, or a folder as from "perf record --threads" or --kcore. */
#include <limits.h>
#include <stdio.h>

#include "capture/formats.h"
#include "capture/perf/reader.h"

static enum sl_status map_data_file(void *capture, unsigned int number, struct sl_file *file,
				    struct sl_error *err)
{
	char name[32];

	snprintf(name, sizeof(name), "data.%u", number);
	return sl_capture_has(capture, name) ? sl_capture_map(capture, name, file, err)
					     : SL_E_NOT_FOUND;
}

static enum sl_status map_kernel_file(struct sl_capture *capture, const char *name,
				      struct sl_file *file, struct sl_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", capture->path, name);
	SL_TRY(sl_capture_check_reach(capture, capture->path, path, err));
	return sl_capture_has(capture, name)
		       ? sl_images_map(capture->system.images, path, file, err)
		       : SL_OK;
}

static enum sl_status open_perf(struct sl_capture *capture, const struct sl_read_options *options,
				struct sl_error *err)
{
	struct sl_perf_files files = { .data = capture->file, .context = capture };

	(void)options;
	if (!capture->file.size) {
		SL_TRY(sl_capture_map(capture, "data", &files.data, err));
		SL_TRY(map_kernel_file(capture, "kcore_dir/kcore", &files.kcore, err));
		SL_TRY(map_kernel_file(capture, "kcore_dir/kallsyms", &files.kallsyms, err));
		files.more = map_data_file;
	}
	return sl_perf_file_open(capture, &files, err);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)options;
	return sl_perf_has_magic(&capture->file) ||
	       (sl_capture_has(capture, "data") && !sl_capture_has(capture, "snapshot.ini"));
}

const struct sl_capture_format sl_perf_format = {
	.name = "perf.data",
	.recognises = recognises,
	.open = open_perf,
	.read_sample = sl_perf_next_sample,
	.skip_sample = sl_perf_skip_sample,
	.find_holes = sl_perf_find_holes,
	.update = sl_perf_file_update,
	.records = sl_perf_records,
	.close = sl_perf_file_close,
};
