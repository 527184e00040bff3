/* What Android's simpleperf adds to perf.data: event names, symbols and a copy of kallsyms. */
#include "base/spool.h"
#include "capture/perf/reader.h"

#define MAX_JOINED (256 * SL_MIB) /* A record that comes in parts, as kallsyms does. */

/* Lines of "name,type,config", in the order of the attrs. */
static enum sl_status read_event_names(struct sl_capture *capture, const char *lines,
				       struct sl_error *err)
{
	SL_VEC_EACH(event, &capture->events) {
		if (!*lines)
			break;
		SL_TRY(sl_capture_set_text(&event->name, lines, strcspn(lines, ",\n"), err));
		lines += strcspn(lines, "\n");
		lines += *lines == '\n';
	}
	return SL_OK;
}

enum sl_status sl_simpleperf_read_meta(struct sl_perf_reader *reader, struct sl_scanner body,
				       struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	reader->from_simpleperf = true;
	SL_TRY(sl_capture_set_text(&capture->origin.recorder, "simpleperf", SIZE_MAX, err));
	while (body.left) {
		const char *key = sl_take_text(&body), *value = sl_take_text(&body);

		if (strcmp(key, "event_type_info") == 0)
			SL_TRY(read_event_names(capture, value, err));
		if (strcmp(key, "product_props") == 0)
			SL_TRY(sl_capture_set_text(&capture->origin.host, value, SL_KIB, err));
	}
	return SL_OK;
}

/* The text is copied because the images may outlive the capture. */
static enum sl_status keep_kallsyms(struct sl_perf_reader *reader, struct sl_scanner body,
				    struct sl_error *err)
{
	struct sl_scanner text = sl_take_part(&body, sl_take32(&body));
	struct sl_spool copy = { 0 };
	enum sl_status status;

	if (reader->kallsyms.size)
		return SL_OK;
	status = sl_spool_add(&copy, text.at, text.left, err);
	if (status == SL_OK)
		status = sl_spool_map(&copy, &reader->kallsyms, err);
	sl_spool_free(&copy);
	SL_TRY(status);
	return sl_images_keep(reader->capture->system.images, reader->kallsyms, err);
}

enum sl_status sl_simpleperf_note(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err)
{
	struct sl_buffer *parts = &reader->simpleperf_split;
	struct sl_scanner whole = { (const uint8_t *)parts->data, parts->size, false, false };
	enum sl_status status = SL_OK;

	if (record->type == SL_RECORD_SIMPLEPERF_KALLSYMS)
		return keep_kallsyms(reader, record->body, err);
	if (record->type == SL_RECORD_SIMPLEPERF_SPLIT) {
		SL_TRY(sl_check_limit(reader->capture->path, parts->size + record->body.left,
				      MAX_JOINED, "bytes in one record", err));
		sl_buffer_add(parts, record->body.at, record->body.left);
		return sl_buffer_check(parts, err);
	}
	if (sl_take32(&whole) == SL_RECORD_SIMPLEPERF_KALLSYMS && sl_take(&whole, sizeof(uint32_t)))
		status = keep_kallsyms(reader, whole, err);
	sl_buffer_free(parts);
	return status;
}

/* The symbols of one file, which give link-time addresses. */
struct file_entry {
	struct sl_image *image;
	uint64_t first_address, first_offset;
};

static struct sl_image *find_image(const struct sl_perf_reader *reader, const char *path,
				   size_t size)
{
	struct sl_image *image = reader->kernel;
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%.*s", (int)SL_MIN(size, PATH_MAX), path);
	if (strcmp(name, "[kernel.kallsyms]") != 0)
		image = sl_images_find(
			reader->capture->system.images,
			&(struct sl_image_identity){ .path = name,
						     .build_id = sl_perf_build_id(reader, name) });
	return image && !image->symbols_loaded ? image : NULL;
}

static bool add_symbol(const struct file_entry *file, uint64_t address, uint64_t size,
		       struct sl_scanner name)
{
	struct sl_symbol symbol = { .size = size };

	if (!file->image || !name.left)
		return true;
	if (file->image->is.kind == SL_IMAGE_KERNEL)
		symbol.offset = address - file->image->is.base;
	else
		symbol.offset = address - file->first_address + file->first_offset;
	return sl_symbols_add_named(&file->image->recorded_symbols, symbol, "%.*s",
				    (int)SL_MIN(name.left, 4 * SL_KIB), name.at);
}

/* path, u32 kind, u64 first address, u32 count, symbols, and in later releases its file offset. */
static bool read_old_entry(const struct sl_perf_reader *reader, struct sl_scanner entry)
{
	const uint32_t elf_file = 2;
	struct file_entry file = { .image = find_image(reader, sl_take_text(&entry), SIZE_MAX) };
	uint32_t kind = sl_take32(&entry), count;
	struct sl_scanner tail;

	file.first_address = file.first_offset = sl_take64(&entry);
	count = sl_take32(&entry);
	tail = entry;
	for (uint32_t i = 0; i < count && sl_take(&tail, sizeof(uint64_t) + sizeof(uint32_t)); i++)
		sl_take_text(&tail);
	if (kind == elf_file && tail.left == sizeof(uint64_t))
		file.first_offset = sl_take64(&tail);
	for (; count && entry.left; count--) {
		uint64_t address = sl_take64(&entry), size = sl_take32(&entry);
		const char *name = sl_take_text(&entry);

		if (!add_symbol(&file, address, size,
				(struct sl_scanner){ .at = (const uint8_t *)name,
						     .left = strlen(name) }))
			return false;
	}
	return true;
}

/* The newer entries are protocol buffers, of which only numbers and strings of bytes are used. */
struct field {
	uint64_t number, value;
	struct sl_scanner bytes;
};

static bool take_field(struct sl_scanner *message, struct field *field)
{
	enum {
		VARINT = 0,
		BYTES = 2
	};
	uint64_t key = sl_take_varint(message);

	*field = (struct field){ .number = key >> 3, .value = sl_take_varint(message) };
	if ((key & 7) == BYTES)
		field->bytes = sl_take_part(message, field->value);
	return !message->overrun && ((key & 7) == VARINT || (key & 7) == BYTES);
}

/* All zeroes if it is absent, as the format prescribes. */
static struct field field_of(struct sl_scanner message, uint64_t number)
{
	struct field field;

	while (take_field(&message, &field))
		if (field.number == number)
			return field;
	return (struct field){ 0 };
}

static bool read_new_entry(const struct sl_perf_reader *reader, struct sl_scanner entry)
{
	enum {
		PATH = 1,
		FIRST_ADDRESS = 3,
		SYMBOL = 4,
		ELF_FILE = 6,
		FIRST_OFFSET = 1
	};
	enum {
		ADDRESS = 1,
		SIZE = 2,
		NAME = 3
	};
	struct sl_scanner path = field_of(entry, PATH).bytes;
	struct file_entry file = {
		.image = path.left ? find_image(reader, (const char *)path.at, path.left) : NULL,
		.first_address = field_of(entry, FIRST_ADDRESS).value,
		.first_offset = field_of(field_of(entry, ELF_FILE).bytes, FIRST_OFFSET).value,
	};
	struct field field;

	while (take_field(&entry, &field))
		if (field.number == SYMBOL &&
		    !add_symbol(&file, field_of(field.bytes, ADDRESS).value,
				field_of(field.bytes, SIZE).value,
				field_of(field.bytes, NAME).bytes))
			return false;
	return true;
}

enum sl_status sl_simpleperf_read_symbols(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_scanner *older = &reader->simpleperf_files, *newer = &reader->simpleperf_files2;
	bool ok = true;

	while (ok && older->left)
		ok = read_old_entry(reader, sl_take_part(older, sl_take32(older)));
	while (ok && newer->left)
		ok = read_new_entry(reader, sl_take_part(newer, sl_take32(newer)));
	return ok ? SL_OK : sl_fail_memory(err);
}
