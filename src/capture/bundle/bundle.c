#include "capture/bundle/bundle.h"

#include <inttypes.h>
#include <tar.h>

#include "capture/formats.h"
#include "capture/perf/reader.h"
#include "image/reach.h"

#define MARKER	    "sightline-bundle"
#define VERSION	    "1\n"
#define SUPPLEMENTS "supplements"
#define BLOCK	    512U
#define NAME_SIZE   100

struct tar_header {
	char name[NAME_SIZE], mode[8], uid[8], gid[8];
	uint8_t size[12];
	char time[12], checksum[8], type, link[100], magic[TMAGLEN], version[TVERSLEN];
	char unused[247];
};

_Static_assert(sizeof(struct tar_header) == BLOCK, "the format fixes this layout");

static const char *const part_names[SL_IMAGE_PARTS] = { "program", "debug", "kcore", "names" };

struct key {
	char text[48];
};

static struct key key_of_id(const struct sl_build_id *id)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%s", sl_build_id_hex(id).text);
	return key;
}

static struct key key_of(const struct sl_image_identity *is)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a, which the format fixes. */
	struct key key;

	for (const char *at = is->path; *at; at++)
		hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
	if (is->kind == SL_IMAGE_ANONYMOUS)
		snprintf(key.text, sizeof(key.text), "pid-%d", is->pid);
	else if (is->build_id.size)
		return key_of_id(&is->build_id);
	else
		snprintf(key.text, sizeof(key.text), "%s-%016" PRIx64,
			 is->file.unread ? "unread" : "path", hash);
	return key;
}

/* Names are only ever looked up, never used as paths, so a bundle cannot reach other files. */
static void name_member(const struct key *key, const char *role, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "images/%s/%s", key->text, role);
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

static struct sl_key name_key(const char *name)
{
	return (struct sl_key){ name, strnlen(name, NAME_SIZE) };
}

struct bundler {
	FILE *stream;
	struct sl_map written; /* By name: the image that each member is of. */
	bool failed;
};

static void write_once(struct bundler *bundler, const struct sl_image *image, const struct key *key,
		       const char *role, struct sl_file file)
{
	struct sl_map_entry *entry;
	char name[NAME_SIZE];

	name_member(key, role, name);
	entry = sl_map_insert_key(&bundler->written, name_key(name));
	bundler->failed |= !entry;
	if (!entry || entry->pointer)
		return;
	entry->pointer = (void *)image;
	write_member(bundler->stream, name, file);
}

/* Of several files that have one build ID, all but the first go by their digests. */
static struct key choose_key(const struct bundler *bundler, const struct sl_image_identity *is)
{
	const struct key key = key_of(is);
	const struct sl_map_entry *entry;
	const struct sl_image *first;
	char name[NAME_SIZE];

	name_member(&key, part_names[SL_PART_PROGRAM], name);
	entry = sl_map_find_key(&bundler->written, name_key(name));
	first = entry ? entry->pointer : NULL;
	return first && is->file.digest.size &&
			       !sl_build_id_equal(&first->is.file.digest, &is->file.digest)
		       ? key_of_id(&is->file.digest)
		       : key;
}

static void write_image(struct bundler *bundler, const struct sl_image *image)
{
	const struct key key = choose_key(bundler, &image->is);
	struct sl_buffer roles = { 0 };

	for (enum sl_image_part part = 0; part < SL_IMAGE_PARTS; part++)
		if (image->parts[part].size && sl_reach_may_copy(image, part))
			write_once(bundler, image, &key, part_names[part], image->parts[part]);
	SL_VEC_EACH(supplement, &image->supplements) {
		if (!sl_reach_may_copy_supplement(image, supplement))
			continue;
		write_once(bundler, image, &key, supplement->role, supplement->bytes);
		sl_buffer_printf(&roles, "%s\n", supplement->role);
	}
	if (roles.size)
		write_once(bundler, image, &key, SUPPLEMENTS,
			   (struct sl_file){ (uint8_t *)roles.data, roles.size });
	bundler->failed |= roles.failed;
	sl_buffer_free(&roles);
}

enum sl_status sl_bundle_write(struct sl_capture *capture, FILE *stream, struct sl_error *err)
{
	static const char end[2 * BLOCK];
	const struct sl_perf_reader *reader = capture->reader;
	struct bundler bundler = { .stream = stream };
	char name[NAME_SIZE];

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
		write_image(&bundler, *image);
	fwrite(end, sizeof(end), 1, stream);
	sl_map_free(&bundler.written);
	return bundler.failed ? sl_fail_memory(err) : SL_OK;
}

struct members {
	struct sl_file bundle;
	struct sl_map headers; /* By name. */
	bool cut;
};

static enum sl_status list_members(struct members *members, const char *path, struct sl_error *err)
{
	struct sl_scanner rest = { .at = members->bundle.data, .left = members->bundle.size };
	const struct tar_header *header;

	while ((header = (const void *)sl_take(&rest, BLOCK)) && header->name[0]) {
		struct sl_map_entry *entry =
			sl_map_insert_key(&members->headers, name_key(header->name));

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
	const struct sl_map_entry *entry = sl_map_find_key(&members->headers, name_key(name));
	const struct tar_header *header = entry ? entry->pointer : NULL;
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

static struct sl_file member_of(const struct members *members, const struct key *key,
				const char *role)
{
	char name[NAME_SIZE];

	name_member(key, role, name);
	return member(members, name);
}

static bool supply_supplements(const struct members *members, const struct key *key,
			       struct sl_image *image)
{
	const struct sl_file roles = member_of(members, key, SUPPLEMENTS);
	const uint8_t *end;

	for (size_t at = 0;
	     at < roles.size && (end = memchr(roles.data + at, '\n', roles.size - at));
	     at = (size_t)(end - roles.data) + 1) {
		char role[SL_ROLE_SIZE] = "";
		struct sl_map_entry *entry;
		struct sl_file file;

		memcpy(role, roles.data + at,
		       SL_MIN((size_t)(end - roles.data) - at, sizeof(role) - 1));
		file = member_of(members, key, role);
		if (!file.size || sl_map_find_key(&image->supplied, sl_text_key(role)))
			continue;
		entry = sl_vec_push(&image->supplied_files, file)
				? sl_map_insert_key(&image->supplied, sl_text_key(role))
				: NULL;
		if (!entry)
			return false;
		entry->value = image->supplied_files.count - 1;
	}
	return true;
}

static bool supply_parts(void *members, struct sl_image *image)
{
	struct key key = key_of_id(&image->is.file.digest);

	if (!member_of(members, &key, part_names[SL_PART_PROGRAM]).data)
		key = key_of(&image->is);
	for (enum sl_image_part part = 0; part < SL_IMAGE_PARTS; part++)
		if (!image->parts[part].data)
			image->parts[part] = member_of(members, &key, part_names[part]);
	return supply_supplements(members, &key, image);
}

static enum sl_status read_members(struct sl_capture *capture, struct members *members,
				   struct sl_error *err)
{
	struct sl_perf_files files = { .more = find_data_file,
				       .supply = supply_parts,
				       .context = members };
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
		if (!supply_parts(members, *image))
			return sl_fail_memory(err);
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

/* The capture is the member after the marker. */
static void find_holes(struct sl_copy *copy, uint64_t start, uint64_t size)
{
	struct tar_header header;
	const uint64_t data = start + 3 * (uint64_t)BLOCK;

	if (sl_copy_peek(copy, start, &header, BLOCK) &&
	    memcmp(header.name, MARKER, sizeof(MARKER)) == 0 && load_size(&header) - 1 < BLOCK &&
	    sl_copy_peek(copy, data - BLOCK, &header, BLOCK) &&
	    memcmp(header.name, "data", sizeof("data")) == 0)
		sl_perf_find_holes(copy, data, SL_MIN(load_size(&header), start + size - data));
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
	.read_sample = sl_perf_next_sample,
	.skip_sample = sl_perf_skip_sample,
	.find_holes = find_holes,
	.records = sl_perf_records,
	.close = sl_perf_file_close,
};
