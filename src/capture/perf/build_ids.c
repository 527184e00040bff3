/* The build IDs and digests that a perf.data file gives for its paths. */
#include <limits.h>
#include <stdio.h>

#include "capture/perf/reader.h"

enum sl_status sl_perf_read_build_id(struct sl_perf_reader *reader, uint16_t misc,
				     struct sl_scanner body, struct sl_error *err)
{
	const unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const size_t fixed =
		offsetof(struct sl_perf_build_id, path) - sizeof(struct perf_event_header);
	const uint8_t *fields = sl_take(&body, fixed), *bytes;
	const char *path = sl_take_text(&body);
	struct sl_map_entry *entry;
	size_t size = SL_BUILD_ID_MAX;

	if (!fields || !*path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return SL_OK;
	bytes = fields + sizeof(int32_t);
	if (misc & SL_PERF_BUILD_ID_HAS_SIZE)
		size = bytes[SL_BUILD_ID_MAX];
	else /* IDs come in whole words, so a word of zeroes at the end is padding. */
		while (size && !sl_load32(bytes + size - 4))
			size -= 4;
	entry = sl_map_insert_key(&reader->build_id_of_path, sl_text_key(path));
	if (!entry || !sl_vec_push(&reader->build_ids, sl_build_id_from(bytes, size)))
		return sl_fail_memory(err);
	entry->value = reader->build_ids.count;
	return sl_check_limit(reader->capture->path, reader->build_ids.count, SL_MAX_CAPTURE_FILES,
			      "build IDs", err);
}

enum sl_status sl_perf_read_build_ids(struct sl_perf_reader *reader, struct sl_scanner body,
				      struct sl_error *err)
{
	while (body.left) {
		uint16_t misc;

		sl_take32(&body);
		misc = sl_take16(&body);
		SL_TRY(sl_perf_read_build_id(
			reader, misc,
			sl_take_part(&body, sl_take16(&body) - sizeof(struct perf_event_header)),
			err));
	}
	return SL_OK;
}

struct sl_build_id sl_perf_build_id(const struct sl_perf_reader *reader, const char *path)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&reader->build_id_of_path, sl_text_key(path));

	return entry ? reader->build_ids.items[entry->value - 1] : (struct sl_build_id){ 0 };
}

enum sl_status sl_perf_note_image(struct sl_perf_reader *reader, struct sl_scanner body,
				  struct sl_error *err)
{
	const uint64_t kind = sl_take64(&body);
	struct sl_map_entry *entry;
	struct sl_kept_image kept;
	const char *path;

	sl_take64(&body);
	if (kind != SL_UPDATE_FACT || strcmp(sl_take_text(&body), SL_FACT_IMAGE) != 0)
		return SL_OK;
	path = sl_image_fact_parse(sl_take_text(&body), &kept);
	if (!path)
		return SL_OK;
	entry = sl_map_insert_key(&reader->image_of_path, sl_text_key(path));
	if (!entry || (!entry->value && !sl_vec_push(&reader->stated_images, kept)))
		return sl_fail_memory(err);
	if (!entry->value)
		entry->value = reader->stated_images.count;
	reader->stated_images.items[entry->value - 1] = kept;
	return SL_OK;
}

struct listing {
	char text[2 * SL_BUILD_ID_MAX + 1 + PATH_MAX];
};

static struct sl_key listing_key(struct listing *key, const char *path,
				 const struct sl_build_id *id)
{
	snprintf(key->text, sizeof(key->text), "%s,%s", sl_build_id_hex(id).text, path);
	return sl_text_key(key->text);
}

/* A list has no order, so of two files under one key, neither can be chosen. */
static bool list_under(struct sl_perf_reader *reader, const char *path, struct sl_build_id id,
		       const struct sl_kept_image *kept)
{
	struct listing key;
	struct sl_map_entry *entry =
		sl_map_insert_key(&reader->listed_images, listing_key(&key, path, &id));
	struct sl_kept_image *earlier;

	if (!entry || (!entry->value && !sl_vec_push(&reader->stated_images, *kept)))
		return false;
	if (!entry->value)
		entry->value = reader->stated_images.count;
	earlier = &reader->stated_images.items[entry->value - 1];
	if (!sl_build_id_equal(&earlier->file.digest, &kept->file.digest))
		*earlier = (struct sl_kept_image){ .file.unread = true };
	return true;
}

enum sl_status sl_perf_list_images(struct sl_perf_reader *reader, struct sl_error *err)
{
	SL_VEC_EACH(fact, &reader->capture->facts) {
		struct sl_kept_image kept;
		const char *path = strcmp(fact->name, SL_FACT_IMAGE) == 0
					   ? sl_image_fact_parse(fact->value, &kept)
					   : NULL;

		if (path &&
		    !(list_under(reader, path, (struct sl_build_id){ 0 }, &kept) &&
		      list_under(reader, path,
				 kept.build_id.size ? kept.build_id : kept.file.digest, &kept)))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

const struct sl_kept_image *sl_perf_stated_image(const struct sl_perf_reader *reader,
						 const char *path, const struct sl_build_id *id)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&reader->image_of_path, sl_text_key(path));
	struct listing key;

	if (!entry && reader->listed_images.count)
		entry = sl_map_find_key(&reader->listed_images, listing_key(&key, path, id));
	return entry ? &reader->stated_images.items[entry->value - 1] : NULL;
}
