#include "image/source.h"

#include "base/bits.h"

#define MAX_SOURCE_SIZE (64 * SL_MIB)
#define MAX_LINE_LENGTH 400 /* Bytes; the rest is not shown. */
#define TAB_WIDTH	8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_file {
	struct sl_file file;
	SL_VEC(uint32_t) starts; /* Of its lines. */
};

enum sl_status sl_image_dwarf(struct sl_image *image, struct sl_dwarf **dwarf, struct sl_error *err)
{
	image->dwarf_tried = true;
	SL_TRY(sl_image_load_debug(image, err));
	if (!image->elf && !image->debug)
		return sl_fail(err, SL_E_NOT_FOUND, "%s",
			       image->problem ? image->problem : "the code has no ELF file");
	if (!image->dwarf)
		SL_TRY(sl_dwarf_open(image->elf ? image->elf : image->debug, image->debug,
				     &image->dwarf, err));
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

static bool map(struct sl_sources *sources, const char *path, struct sl_file *file)
{
	struct sl_error why;

	if (sl_file_map(path, file, &why) == SL_OK)
		return true;
	sl_pass_shortage(&why, &sources->shortage);
	return false;
}

static bool map_below(struct sl_sources *sources, const char *path, struct sl_file *file)
{
	struct sl_buffer whole = { 0 };
	bool found = false;

	for (const char *end = path; end && !found; end = strchr(end + 1, '/')) {
		sl_buffer_clear(&whole);
		sl_buffer_printf(&whole, "%s/%s", sources->folder, end);
		found = sl_buffer_check(&whole, &sources->shortage) == SL_OK &&
			map(sources, whole.data, file);
	}
	sl_buffer_free(&whole);
	return found;
}

static bool find_lines(struct source_file *source)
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

static const struct source_file *find_file(struct sl_sources *sources, const char *path)
{
	struct sl_map_entry *entry =
		sl_map_insert(&sources->files, sl_hash_bytes(path, strlen(path)));
	struct source_file *source;

	if (entry && entry->pointer)
		return entry->pointer;
	source = entry ? calloc(1, sizeof(*source)) : NULL;
	if (source)
		entry->pointer = source;
	if (source && (!sources->folder || !map_below(sources, path, &source->file)))
		map(sources, path, &source->file);
	if (!source || (source->file.size <= MAX_SOURCE_SIZE && !find_lines(source)))
		(void)sl_fail_memory(&sources->shortage);
	return source;
}

bool sl_source_text(struct sl_sources *sources, const char *path, uint32_t line,
		    struct sl_buffer *text)
{
	const struct source_file *source = path && *path ? find_file(sources, path) : NULL;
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
		sl_file_unmap(&source->file);
		sl_vec_free(&source->starts);
		free(source);
	}
	sl_map_free(&sources->files);
}
