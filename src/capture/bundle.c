#include "capture/bundle.h"

#include <inttypes.h>
#include <tar.h>

#include "capture/formats.h"
#include "capture/perf_reader.h"

#define MARKER	  "sightline-bundle"
#define VERSION	  "1\n"
#define BLOCK	  512U
#define NAME_SIZE 100

struct tar_header {
	char name[NAME_SIZE], mode[8], uid[8], gid[8];
	uint8_t size[12];
	char time[12], checksum[8], type, link[100], magic[TMAGLEN], version[TVERSLEN];
	char unused[247];
};

_Static_assert(sizeof(struct tar_header) == BLOCK, "the format fixes this layout");

/* Names are only ever looked up, never used as paths, so a bundle cannot reach other files. */
static void name_part(const struct sl_image *image, enum sl_image_part part, char name[NAME_SIZE])
{
	static const char *const parts[SL_IMAGE_PARTS] = { "program", "debug", "kcore", "names" };
	const struct sl_image_identity *is = &image->is;
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a, which the format fixes. */

	for (const char *at = is->path; *at; at++)
		hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
	if (is->kind == SL_IMAGE_ANONYMOUS)
		snprintf(name, NAME_SIZE, "images/pid-%d/%s", is->pid, parts[part]);
	else if (is->build_id.size)
		snprintf(name, NAME_SIZE, "images/%s/%s", sl_build_id_hex(&is->build_id).text,
			 parts[part]);
	else
		snprintf(name, NAME_SIZE, "images/path-%016" PRIx64 "/%s", hash, parts[part]);
}

/* Eleven octal digits, or beyond 8 GiB a big-endian number after a set top bit. */
static void store_size(struct tar_header *header, uint64_t size)
{
	if (size >> 33) {
		header->size[0] = 0x80;
		sl_store64(header->size + 4, __builtin_bswap64(size));
	} else {
		snprintf((char *)header->size, sizeof(header->size), "%011" PRIo64, size);
	}
}

static uint64_t load_size(const struct tar_header *header)
{
	char digits[sizeof(header->size) + 1] = "";

	if (header->size[0] & 0x80)
		return __builtin_bswap64(sl_load64(header->size + 4));
	memcpy(digits, header->size, sizeof(header->size));
	return strtoull(digits, NULL, 8);
}

static void write_member(FILE *stream, const char *name, struct sl_file file)
{
	static const char zeroes[BLOCK];
	struct tar_header header = { .mode = "0000600",
				     .uid = "0000000",
				     .gid = "0000000",
				     .time = "00000000000",
				     .type = REGTYPE,
				     .magic = TMAGIC,
				     .version = { '0', '0' } };
	unsigned int sum = ' ' * sizeof(header.checksum);

	snprintf(header.name, sizeof(header.name), "%s", name);
	store_size(&header, file.size);
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", sum);
	fwrite(&header, sizeof(header), 1, stream);
	if (file.size)
		fwrite(file.data, 1, file.size, stream);
	fwrite(zeroes, 1, sl_round_up(file.size, BLOCK) - file.size, stream);
}

static uint64_t hash_name(const char *name)
{
	return sl_hash_bytes(name, strnlen(name, NAME_SIZE));
}

static bool write_image(FILE *stream, const struct sl_image *image, struct sl_map *written)
{
	char name[NAME_SIZE];

	for (enum sl_image_part part = 0; part < SL_IMAGE_PARTS; part++) {
		struct sl_map_entry *entry;

		name_part(image, part, name);
		entry = sl_map_insert(written, hash_name(name));
		if (!entry)
			return false;
		if (image->parts[part].size && !entry->value++)
			write_member(stream, name, image->parts[part]);
	}
	return true;
}

enum sl_status sl_bundle_write(struct sl_capture *capture, FILE *stream, struct sl_error *err)
{
	static const char end[2 * BLOCK];
	const struct sl_perf_reader *reader = capture->reader;
	struct sl_map written = { 0 };
	char name[NAME_SIZE];
	bool ok = true;

	if (capture->format != &sl_perf_format && capture->format != &sl_bundle_format)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "only perf.data can be bundled, not %s (%s); copy it as it is",
			       capture->path, capture->format->name);
	write_member(stream, MARKER, (struct sl_file){ (const uint8_t *)VERSION, strlen(VERSION) });
	write_member(stream, "data", reader->file);
	for (size_t i = 0; i < reader->more_files.count; i++) {
		snprintf(name, sizeof(name), "data.%zu", i);
		write_member(stream, name, reader->more_files.items[i]);
	}
	SL_VEC_EACH(image, &capture->system.images->all)
		ok = ok && write_image(stream, *image, &written);
	fwrite(end, sizeof(end), 1, stream);
	sl_map_free(&written);
	return ok ? SL_OK : sl_fail_memory(err);
}

struct members {
	struct sl_file bundle;
	struct sl_map headers; /* By the hash of the name. */
	bool cut;
};

static enum sl_status list_members(struct members *members, const char *path, struct sl_error *err)
{
	struct sl_cursor rest = { .at = members->bundle.data, .left = members->bundle.size };
	const struct tar_header *header;

	while ((header = (const void *)sl_take(&rest, BLOCK)) && header->name[0]) {
		struct sl_map_entry *entry =
			sl_map_insert(&members->headers, hash_name(header->name));

		if (!entry)
			return sl_fail_memory(err);
		SL_TRY(sl_check_limit(path, members->headers.count, SL_MAX_CAPTURE_FILES, "files",
				      err));
		entry->pointer = (void *)header;
		sl_take(&rest, sl_round_up(SL_MIN(load_size(header), members->bundle.size), BLOCK));
	}
	members->cut = rest.overrun;
	return SL_OK;
}

/* As much of it as the bundle holds. Its data is NULL if there is no such member. */
static struct sl_file member(const struct members *members, const char *name)
{
	const struct tar_header *header = sl_map_pointer(&members->headers, hash_name(name));
	const uint8_t *data, *end = members->bundle.data + members->bundle.size;

	if (!header)
		return (struct sl_file){ 0 };
	data = (const uint8_t *)(header + 1);
	return (struct sl_file){ data, SL_MIN(load_size(header), (size_t)(end - data)) };
}

static enum sl_status find_data_file(void *members, unsigned int number, struct sl_file *file,
				     struct sl_error *err)
{
	char name[NAME_SIZE];

	(void)err;
	snprintf(name, sizeof(name), "data.%u", number);
	*file = member(members, name);
	return file->data ? SL_OK : SL_E_NOT_FOUND;
}

static void supply_parts(const struct members *members, struct sl_image *image)
{
	char name[NAME_SIZE];

	for (enum sl_image_part part = 0; part < SL_IMAGE_PARTS; part++) {
		name_part(image, part, name);
		if (!image->parts[part].data)
			image->parts[part] = member(members, name);
	}
}

static enum sl_status read_members(struct sl_capture *capture, struct members *members,
				   struct sl_error *err)
{
	struct sl_perf_files files = { .more = find_data_file, .context = members };
	struct sl_file version;

	SL_TRY(list_members(members, capture->path, err));
	version = member(members, MARKER);
	if (version.size != strlen(VERSION) || memcmp(version.data, VERSION, version.size) != 0)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is a bundle of an unknown version; try a newer Sightline",
			       capture->path);
	files.data = member(members, "data");
	SL_TRY(sl_perf_file_open(capture, &files, err));
	capture->losses.cut |= members->cut;
	SL_VEC_EACH(image, &capture->system.images->all)
		supply_parts(members, *image);
	return SL_OK;
}

static enum sl_status open_bundle(struct sl_capture *capture, const struct sl_read_options *options,
				  struct sl_error *err)
{
	struct members members = { .bundle = capture->file };
	enum sl_status status;

	/* The images will point into it, and they outlive the capture. */
	capture->file = (struct sl_file){ 0 };
	SL_TRY(sl_images_keep(options->images, members.bundle, err));
	status = read_members(capture, &members, err);
	sl_map_free(&members.headers);
	return status;
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)options;
	return capture->file.size >= BLOCK &&
	       memcmp(capture->file.data, MARKER, sizeof(MARKER)) == 0;
}

const struct sl_capture_format sl_bundle_format = {
	.name = "bundle",
	.recognises = recognises,
	.open = open_bundle,
	.samples = sl_perf_samples,
	.records = sl_perf_records,
	.close = sl_perf_file_close,
};
