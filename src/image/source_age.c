#include "image/source_age.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/bits.h"
#include "image/source_list.h"

/* Compilers misplace a line now and then, so fewer stray rows than one in this many prove nothing.
 */
#define ROWS_PER_STRAY 50

struct comparison {
	const char *path;
	const struct sl_source_file *source;
	size_t rows, stray_rows;
};

static bool is_in_word(uint8_t byte)
{
	return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* Empty if the file has no such line. */
static struct sl_file line_of(const struct sl_source_file *source, uint32_t line)
{
	size_t start, end;

	if (!line || line > source->starts.count)
		return (struct sl_file){ 0 };
	start = source->starts.items[line - 1];
	end = line < source->starts.count ? source->starts.items[line] : source->file.size;
	return (struct sl_file){ source->file.data + start, end - start };
}

static bool has_word(struct sl_file text, const char *word)
{
	const size_t size = strlen(word);
	const uint8_t *end, *at = text.data;

	if (!text.size || !size)
		return false;
	for (end = at + text.size; (at = memmem(at, (size_t)(end - at), word, size)); at++)
		if ((at == text.data || !is_in_word(at[-1])) &&
		    (at + size == end || !is_in_word(at[size])))
			return true;
	return false;
}

static bool is_about(const struct comparison *comparison, struct sl_source_line at)
{
	return at.line && at.file && strcmp(at.file, comparison->path) == 0;
}

/*
 * No code comes from an empty line or a comment. Those at the file's ends are let pass: compilers
 * put there what belongs to no line, such as the construction of globals.
 */
static enum sl_status compare_row(void *context, const struct sl_line_row *row)
{
	struct comparison *comparison = context;
	const struct sl_file line = line_of(comparison->source, row->at.line);
	size_t at = 0;

	if (!is_about(comparison, row->at) || row->at.line == 1 ||
	    row->at.line - comparison->source->starts.count <= 1)
		return SL_OK;
	while (at < line.size && isspace(line.data[at]))
		at++;
	comparison->rows++;
	comparison->stray_rows +=
		at == line.size || (at + 1 < line.size && memcmp(line.data + at, "//", 2) == 0);
	return SL_OK;
}

/* GCC gives the column of a function's name, or of the macro that made the function. */
static enum sl_status compare_function(void *context, const struct sl_function_range *range)
{
	const struct comparison *comparison = context;
	const struct sl_source_function *function = &range->function;
	const struct sl_file line = line_of(comparison->source, function->declared.line);
	const size_t at = function->column - 1;

	if (!function->column || !function->name || !is_about(comparison, function->declared) ||
	    has_word(line, function->name))
		return SL_OK;
	if (at < line.size && is_in_word(line.data[at]) && (!at || !is_in_word(line.data[at - 1])))
		return SL_OK;
	/* A name that is nowhere in the file is a generator's, which sent the compiler here. */
	return has_word(comparison->source->file, function->name) ? SL_E_NOT_FOUND : SL_OK;
}

static bool fits(const struct sl_image *image, const char *path,
		 const struct sl_source_file *source)
{
	struct comparison comparison = { .path = path, .source = source };
	const struct sl_dwarf_visitor visitor = { .row = compare_row,
						  .function = compare_function,
						  .context = &comparison };

	return sl_dwarf_walk_unit_of(image->dwarf, path, &visitor) == SL_OK &&
	       comparison.stray_rows * ROWS_PER_STRAY <= comparison.rows;
}

/* False also if that is not known, as for a member of a bundle. */
static bool is_older_than(const struct sl_elf *elf, struct timespec time)
{
	struct stat info;

	if (!elf || elf->in_memory || stat(sl_elf_file(elf), &info) != 0)
		return false;
	return info.st_mtim.tv_sec != time.tv_sec ? info.st_mtim.tv_sec < time.tv_sec
						  : info.st_mtim.tv_nsec < time.tv_nsec;
}

enum sl_source_age sl_source_age(const struct sl_image *image, const char *path,
				 const struct sl_source_file *source)
{
	struct sl_md5 built, now;
	bool same;

	if (sl_dwarf_md5(image->dwarf, path, &built)) {
		now = sl_md5(source->file.data, source->file.size);
		return memcmp(&built, &now, sizeof(now)) == 0 ? SL_SOURCE_SAME : SL_SOURCE_CHANGED;
	}
	if (!fits(image, path, source))
		return SL_SOURCE_CHANGED;
	if (sl_source_list_compare(&image->is.build_id, path, source->file, &same))
		return same ? SL_SOURCE_SAME : SL_SOURCE_CHANGED;
	if (sl_source_list_saw_newer(&image->is.build_id, path))
		return SL_SOURCE_NEWER;
	return is_older_than(image->elf, source->modified) ||
			       is_older_than(image->debug, source->modified)
		       ? SL_SOURCE_NEWER
		       : SL_SOURCE_SAME;
}
