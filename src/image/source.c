#include "image/source.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/bits.h"
#include "image/locate.h"
#include "image/reach.h"
#include "image/source_age.h"

#define MAX_SOURCE_SIZE (64 * SL_MIB)
#define MAX_LINE_LENGTH 400 /* Bytes; the rest is not shown. */
#define TAB_WIDTH	8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_file {
	struct sl_source_file text;
	struct sl_error stale;
};

enum sl_status sl_image_dwarf(struct sl_image *image, struct sl_dwarf **dwarf, struct sl_error *err)
{
	image->dwarf_tried = true;
	SL_TRY(sl_image_load_debug(image, err));
	if (!image->elf && !image->debug)
		return sl_fail(err, SL_E_NOT_FOUND, "%s",
			       image->problem ? image->problem : "the code has no ELF file");
	if (image->debug_problem)
		return sl_fail(err, SL_E_NOT_FOUND, "%s", image->debug_problem);
	if (!image->dwarf)
		SL_TRY(sl_dwarf_open(image->elf ? image->elf : image->debug, image->debug,
				     (struct sl_dwarf_finder){ sl_locate_supplement, image },
				     &image->dwarf, err));
	SL_TRY(sl_images_check(image->set, err));
	*dwarf = image->dwarf;
	return SL_OK;
}

size_t sl_image_frames(struct sl_image *image, uint64_t offset,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH])
{
	struct sl_dwarf *dwarf = image ? image->dwarf : NULL;
	struct sl_error why;
	uint64_t address;
	size_t depth;

	if (image && !image->dwarf_tried && sl_image_dwarf(image, &dwarf, &why) != SL_OK)
		sl_pass_shortage(&why, &image->set->failure);
	if (!dwarf || !sl_image_link_address(image, offset, &address))
		return 0;
	depth = sl_dwarf_frames(dwarf, address, frames);
	sl_dwarf_check(dwarf, &image->set->failure);
	return depth;
}

static bool map(struct sl_sources *sources, const struct sl_image *image, const char *path,
		struct sl_source_file *text)
{
	struct sl_error why = { 0 };
	struct stat info;

	if (!sl_reach_may_show(image, path, sources->folder, &why)) {
		if (!sources->incidental && !image->set->withheld_source.status)
			image->set->withheld_source = why;
		return false;
	}
	if (sl_inputs_map(&image->set->inputs, path, &text->file, &why) == SL_OK) {
		text->modified = stat(path, &info) == 0 ? info.st_mtim : (struct timespec){ 0 };
		return true;
	}
	sl_pass_shortage(&why, &sources->shortage);
	return false;
}

static bool map_below(struct sl_sources *sources, const struct sl_image *image, const char *path,
		      struct sl_source_file *text)
{
	struct sl_buffer whole = { 0 };
	bool found = false;

	for (const char *end = path; end && !found; end = strchr(end + 1, '/')) {
		sl_buffer_clear(&whole);
		sl_buffer_printf(&whole, "%s/%s", sources->folder, end);
		found = sl_buffer_check(&whole, &sources->shortage) == SL_OK &&
			map(sources, image, whole.data, text);
	}
	sl_buffer_free(&whole);
	return found;
}

static bool find_lines(struct sl_source_file *source)
{
	const uint8_t *data = source->file.data;
	size_t size = source->file.size, start = 0;

	if (size >= strlen(BYTE_ORDER_MARK) &&
	    !memcmp(data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		start = strlen(BYTE_ORDER_MARK);
	while (start < size && sl_vec_push(&source->starts, (uint32_t)start)) {
		const uint8_t *end = memchr(data + start, '\n', size - start);

		start = end ? (size_t)(end - data) + 1 : size;
	}
	return start >= size;
}

/* A checkout has new times, so in a folder that the user has @named those count for nothing. */
static void check_age(const struct sl_sources *sources, const struct sl_image *image,
		      const char *path, bool named, struct source_file *source)
{
	enum sl_source_age age = sl_source_age(image, path, &source->text);

	if (age == SL_SOURCE_CHANGED)
		(void)sl_fail(
			&source->stale, SL_E_NOT_FOUND,
			"%s has changed since %s was built, so its text is left out; rebuild "
			"and record again, or name a copy of the old source with --source-dir",
			named ? sl_path_name(path) : path, image->name);
	else if (age == SL_SOURCE_NEWER && !named)
		(void)sl_fail(&source->stale, SL_E_NOT_FOUND,
			      "%s is newer than %s, so its text is left out; rebuild and record "
			      "again, or if it says the same, name its folder with --source-dir",
			      path, image->name);
	if (source->stale.status)
		sl_warn(sources->log, "%s", source->stale.message);
}

static const struct source_file *find_file(struct sl_sources *sources, const struct sl_image *image,
					   const char *path)
{
	struct sl_map_entry *entry;
	struct source_file *source;
	char key[PATH_MAX + 16];
	bool named;

	/* A file may be right for one image and stale for another. */
	snprintf(key, sizeof(key), "%u %s", image->index, path);
	entry = sl_map_insert_key(&sources->files, sl_text_key(key));
	if (entry && entry->pointer)
		return entry->pointer;
	source = entry ? calloc(1, sizeof(*source)) : NULL;
	if (!source) {
		(void)sl_fail_memory(&sources->shortage);
		return NULL;
	}
	entry->pointer = source;
	named = sources->folder && map_below(sources, image, path, &source->text);
	if ((!named && !map(sources, image, path, &source->text)) ||
	    source->text.file.size > MAX_SOURCE_SIZE)
		return source;
	if (find_lines(&source->text))
		check_age(sources, image, path, named, source);
	else
		(void)sl_fail_memory(&sources->shortage);
	return source;
}

const char *sl_source_stale(struct sl_sources *sources, const struct sl_image *image,
			    const char *path)
{
	const struct source_file *source = path && *path ? find_file(sources, image, path) : NULL;

	return source && source->stale.status ? source->stale.message : NULL;
}

bool sl_source_text(struct sl_sources *sources, const struct sl_image *image, const char *path,
		    uint32_t line, struct sl_buffer *text)
{
	const struct source_file *found = path && *path ? find_file(sources, image, path) : NULL;
	const struct sl_source_file *source = found && !found->stale.status ? &found->text : NULL;
	size_t start, end, margin = text->size;

	if (!source || !line || line > source->starts.count)
		return false;
	start = source->starts.items[line - 1];
	end = SL_MIN(source->file.size, start + MAX_LINE_LENGTH);
	for (const uint8_t *at = source->file.data + start;
	     at < source->file.data + end && *at != '\n' && *at != '\r' && *at; at++) {
		if (*at == '\t')
			sl_buffer_printf(text, "%*s",
					 (int)(TAB_WIDTH - (text->size - margin) % TAB_WIDTH), "");
		else
			sl_buffer_add(text, at, 1);
	}
	return true;
}

void sl_sources_free(struct sl_sources *sources)
{
	SL_MAP_EACH(entry, &sources->files) {
		struct source_file *source = entry->pointer;

		if (!source)
			continue;
		sl_file_unmap(&source->text.file);
		sl_vec_free(&source->text.starts);
		free(source);
	}
	sl_map_free(&sources->files);
}
