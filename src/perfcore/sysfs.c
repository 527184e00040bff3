/* The files of the sysfs view. */
#include "perfcore/core.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static struct sysfs_file *find_file(const struct sl_perf *perf, const char *path)
{
	const struct sl_map_entry *entry = sl_map_find_key(&perf->file_index, sl_text_key(path));

	return entry ? &perf->files.items[entry->value] : NULL;
}

static struct sysfs_file *add_file(struct sl_perf *perf, const char *path)
{
	struct sl_map_entry *entry = NULL;

	if (sl_vec_reserve(&perf->files, perf->files.count + 1))
		entry = sl_map_insert_key(&perf->file_index, sl_text_key(path));
	if (!entry)
		return NULL;
	entry->value = perf->files.count++;
	*sl_vec_last(&perf->files) = (struct sysfs_file){ .path = entry->bytes };
	return sl_vec_last(&perf->files);
}

SL_PRINTF(4, 0)
static enum sl_status publish(struct sl_perf *perf, const char *path, struct sl_error *err,
			      const char *format, va_list values)
{
	struct sysfs_file *file = find_file(perf, path);
	char *text;

	if (!file)
		file = add_file(perf, path);
	if (!file || vasprintf(&text, format, values) < 0)
		return sl_fail_memory(err);
	free(file->text);
	file->text = text;
	return SL_OK;
}

enum sl_status sl_perf_publish(struct sl_perf *perf, const char *path, struct sl_error *err,
			       const char *format, ...)
{
	enum sl_status status;
	va_list values;

	va_start(values, format);
	status = publish(perf, path, err, format, values);
	va_end(values);
	return status;
}

enum sl_status sl_pmu_publish(struct sl_pmu *pmu, const char *path, struct sl_error *err,
			      const char *format, ...)
{
	enum sl_status status;
	char full[PATH_MAX];
	va_list values;

	snprintf(full, sizeof(full), SL_PERF_DEVICES "/%s/%s", pmu->name, path);
	va_start(values, format);
	status = publish(pmu->perf, full, err, format, values);
	va_end(values);
	return status;
}

enum sl_status sl_perf_publish_cpus(struct sl_perf *perf, const char *path,
				    const struct sl_cpuset *cpus, struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	enum sl_status status;

	sl_cpuset_format(cpus, &text);
	status = sl_buffer_check(&text, err);
	if (status == SL_OK)
		status = sl_perf_publish(perf, path, err, "%s", sl_buffer_text(&text));
	sl_buffer_free(&text);
	return status;
}

enum sl_status sl_pmu_publish_cpus(struct sl_pmu *pmu, const char *path,
				   const struct sl_cpuset *cpus, struct sl_error *err)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), SL_PERF_DEVICES "/%s/%s", pmu->name, path);
	return sl_perf_publish_cpus(pmu->perf, full, cpus, err);
}

const char *sl_perf_file(const struct sl_perf *perf, const char *path)
{
	const struct sysfs_file *file = find_file(perf, path);

	return file ? file->text : NULL;
}

const char *sl_perf_file_path(const struct sl_perf *perf, size_t index)
{
	return index < perf->files.count ? perf->files.items[index].path : NULL;
}

void sl_perf_free_files(struct sl_perf *perf)
{
	SL_VEC_EACH(file, &perf->files)
		free(file->text);
	sl_vec_free(&perf->files);
	sl_map_free(&perf->file_index);
}
