/* Reads a capture as dump, report, mem, c2c and export do. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory/memory_profile.h"
#include "analysis/memory/sharing.h"
#include "analysis/profile/profile.h"
#include "export/formats.h"
#include "fuzz.h"

#define SEPARATOR "\n====\n"

void write_file(const char *path, const uint8_t *data, size_t size)
{
	FILE *file;

	unlink(path); /* Some file systems flush a file that is overwritten. */
	file = fopen(path, "wb");
	require(file && (!size || fwrite(data, size, 1, file) == 1) && fclose(file) == 0,
		"the current folder can be written to");
}

static enum sl_status check_line(void *user, const char *line, struct sl_error *err)
{
	(void)user, (void)err;
	require(strlen(line) > 0, "every record is described");
	return SL_OK;
}

/* The size of the input chooses the format. One may have no use for this kind of capture. */
static enum sl_status export(struct trial *trial, const struct sl_input *input) {
	static const struct sl_export_format *const formats[] = {
		&sl_export_folded,     &sl_export_perfetto, &sl_export_pprof,
		&sl_export_flamegraph, &sl_export_bolt,	    &sl_export_perf_brstack,
		&sl_export_profile,    &sl_export_bundle,
	};
	struct sl_export request = { .input = input, .output = "/dev/null" };
	enum sl_status status =
		sl_export_write(formats[trial->input.size % SL_COUNT(formats)], &request, &trial->err);

	require(status == SL_OK || trial->err.message[0], "a refusal has a reason");
	return status == SL_E_MEMORY ? status : SL_OK;
}

/* These read the samples in a way of their own, and in order of time if there are allocations. */
static enum sl_status name_data(struct trial *trial, const struct sl_analysis *earlier)
{
	struct sl_analysis analysis = { .input = earlier->input };
	struct sl_memory_profile memory;
	struct sl_sharing sharing;
	enum sl_status status;

	sl_memory_profile_init(&memory, &analysis);
	sl_sharing_init(&sharing, &analysis);
	status = sl_analysis_reread(&analysis, earlier, &trial->err);
	for (size_t by = 0; status == SL_OK && by < SL_MEMORY_GROUPINGS; by++) {
		uint64_t samples = 0;

		SL_VEC_EACH(row, &memory.by[by])
			samples += row->cost.samples;
		require(samples == memory.sum.samples, "each access is in one row of each table");
	}
	sl_sharing_free(&sharing);
	sl_memory_profile_free(&memory);
	sl_analysis_free(&analysis);
	return status;
}

static enum sl_status read_path(struct trial *trial, const char *path, const char *raw)
{
	struct sl_images images = { 0 };
	struct sl_input input = { .paths = &path, .count = 1, .read = { &images, .raw = raw } };
	struct sl_analysis analysis = { &input, .with_edges = true, .keeps_captures = true };
	struct sl_profile profile;
	enum sl_status status;

	sl_profile_init(&profile, &analysis);
	status = sl_analysis_read(&analysis, &trial->err);
	if (status == SL_OK)
		status = sl_capture_records(analysis.captures.items[0], check_line, NULL,
					    &trial->err);
	if (status == SL_OK)
		status = sl_spe_list_records(analysis.captures.items[0], check_line, NULL,
					     &trial->err);
	if (status == SL_OK && analysis.account.samples)
		status = name_data(trial, &analysis);
	if (status == SL_OK) {
		trial->found = profile.traced.sum.weight + analysis.account.samples;
		status = export(trial, &input);
	}
	sl_profile_free(&profile);
	sl_analysis_free(&analysis);
	sl_images_free(&images);
	return status;
}

enum sl_status read_capture(struct trial *trial, const char *path)
{
	return read_path(trial, path, NULL);
}

enum sl_status read_as_dump(struct trial *trial, const char *raw)
{
	write_file("capture", trial->input.data, trial->input.size);
	return read_path(trial, "capture", raw);
}

enum sl_status read_as_file(struct trial *trial)
{
	return read_as_dump(trial, NULL);
}

struct sl_file take_file(struct sl_file *rest)
{
	const uint8_t *stop = memmem(rest->data, rest->size, SEPARATOR, strlen(SEPARATOR));
	const struct sl_file first = { rest->data,
				       stop ? (size_t)(stop - rest->data) : rest->size };
	const size_t used = first.size + (stop ? strlen(SEPARATOR) : 0);

	*rest = (struct sl_file){ rest->data + used, rest->size - used };
	return first;
}

enum sl_status read_as_folder(struct trial *trial, const char *folder, const char *const *names,
			      size_t count)
{
	struct sl_file rest = trial->input;

	mkdir(folder, 0700);
	for (size_t i = 0; i < count; i++) {
		const struct sl_file file = take_file(&rest);
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, names[i]);
		write_file(path, file.data, file.size);
	}
	return read_capture(trial, folder);
}
