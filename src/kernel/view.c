/* Reading the view of /sys and /proc, whichever back end it comes from. */
#include "kernel/backend.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/parse.h"

/* Fills the array @path from the calling function's @format and what follows it. */
#define FORMAT_PATH(path, format)                              \
	do {                                                   \
		va_list values;                                \
		va_start(values, format);                      \
		vsnprintf(path, sizeof(path), format, values); \
		va_end(values);                                \
	} while (0)

enum sl_status sl_kernel_note(struct sl_kernel *kernel, enum sl_status status,
			      const struct sl_error *why, struct sl_error *err)
{
	if (status == SL_OK)
		return SL_OK;
	sl_pass_shortage(why, &kernel->shortage);
	if (err)
		*err = *why;
	return status;
}

enum sl_status sl_kernel_check_shortage(struct sl_kernel *kernel, struct sl_error *err)
{
	enum sl_status status = sl_pass_shortage(&kernel->shortage, err);

	kernel->shortage = (struct sl_error){ 0 };
	return status;
}

static enum sl_status read_text(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
				struct sl_error *err)
{
	struct sl_error why;

	sl_buffer_clear(text);
	SL_TRY(sl_kernel_note(kernel, kernel->ops->view(kernel, path, text, &why), &why, err));
	if (text->size && text->data[text->size - 1] == '\n')
		text->data[--text->size] = '\0';
	return sl_kernel_note(kernel, sl_buffer_check(text, &why), &why, err);
}

enum sl_status sl_kernel_view(struct sl_kernel *kernel, struct sl_buffer *text,
			      struct sl_error *err, const char *path, ...)
{
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	return read_text(kernel, full, text, err);
}

struct file_kind {
	const char *name;
	enum sl_status (*parse)(const char *text, void *value);
};

static enum sl_status read_value(struct sl_kernel *kernel, const char *path, struct file_kind kind,
				 void *value, struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	enum sl_status status = read_text(kernel, path, &text, err);

	if (status == SL_OK && kind.parse(sl_buffer_text(&text), value) != SL_OK)
		status = sl_fail(err, SL_E_FORMAT, "%s does not hold %s", path, kind.name);
	sl_buffer_free(&text);
	return status;
}

static enum sl_status parse_signed(const char *text, void *value)
{
	const bool negative = text[0] == '-';
	uint64_t *number = value;

	SL_TRY(sl_parse_number(text + negative, number, NULL));
	if (negative)
		*number = -*number;
	return SL_OK;
}

static enum sl_status parse_cpus(const char *text, void *cpus)
{
	return sl_cpuset_parse(text, cpus, NULL);
}

enum sl_status sl_kernel_view_number(struct sl_kernel *kernel, uint64_t *number,
				     struct sl_error *err, const char *path, ...)
{
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	return read_value(kernel, full, (struct file_kind){ "a number", parse_signed }, number,
			  err);
}

enum sl_status sl_kernel_view_cpus(struct sl_kernel *kernel, struct sl_cpuset *cpus,
				   struct sl_error *err, const char *path, ...)
{
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	return read_value(kernel, full, (struct file_kind){ "a list of CPUs", parse_cpus }, cpus,
			  err);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void drop_repeats(sl_names *names)
{
	size_t kept = 0;

	SL_VEC_EACH(name, names) {
		if (kept && strcmp(names->items[kept - 1], *name) == 0)
			free(*name);
		else
			names->items[kept++] = *name;
	}
	names->count = kept;
}

enum sl_status sl_kernel_list(struct sl_kernel *kernel, sl_names *names, struct sl_error *err,
			      const char *path, ...)
{
	enum sl_status status;
	struct sl_error why;
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	status = sl_kernel_note(kernel, kernel->ops->list(kernel, full, names, &why), &why, err);
	if (status != SL_OK) {
		sl_names_free(names);
		return status;
	}
	sl_vec_sort(names, compare_names);
	drop_repeats(names);
	return SL_OK;
}

enum sl_status sl_names_add(sl_names *names, const char *name, size_t length, struct sl_error *err)
{
	char *copy = strndup(name, length);

	if (copy && sl_vec_push(names, copy))
		return SL_OK;
	free(copy);
	return sl_fail_memory(err);
}
