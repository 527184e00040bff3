/* Exact counts, stored for merging. No order or grouping of the inputs changes the bytes. */
#include "analysis/profile.h"

#include <zlib.h>

#include "base/output.h"
#include "capture/profile_format.h"
#include "export/formats.h"

struct encoder {
	const struct sl_profile *profile;
	struct sl_buffer out;
	/* In the order of the profile's blocks and edges. */
	SL_VEC(const struct sl_image *) images;
	struct sl_map number_of; /* By an image's index. */
	size_t next_block, next_edge;
};

static void put_text(struct sl_buffer *out, const char *text)
{
	sl_buffer_add(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void put_account(struct sl_buffer *out, const struct sl_account *account)
{
	unsigned int flags = (account->any_real ? SL_PROFILE_ANY_REAL : 0U) |
			     (account->windowed ? SL_PROFILE_WINDOWED : 0U) |
			     (account->periodic ? SL_PROFILE_PERIODIC : 0U) |
			     (account->overwritten ? SL_PROFILE_OVERWRITTEN : 0U) |
			     (account->filtered ? SL_PROFILE_FILTERED : 0U);

	sl_buffer_add_varint(out, flags);
	put_text(out, account->origin.board);
#define PUT(field) sl_buffer_add_varint(out, account->field);
	SL_PROFILE_TOTALS(PUT)
#undef PUT
}

static bool note_image(struct encoder *encoder, const struct sl_image *image)
{
	struct sl_map_entry *entry = sl_map_insert(&encoder->number_of, image->index);

	return entry && (entry->value++ || sl_vec_push(&encoder->images, image));
}

static int compare_images(const void *left, const void *right)
{
	return sl_image_compare(*(const struct sl_image *const *)left,
				*(const struct sl_image *const *)right);
}

static bool number_images(struct encoder *encoder)
{
	SL_VEC_EACH(block, &encoder->profile->blocks)
		if (!note_image(encoder, block->image))
			return false;
	SL_VEC_EACH(edge, &encoder->profile->edges)
		if (!note_image(encoder, edge->from_image) || !note_image(encoder, edge->to_image))
			return false;
	sl_vec_sort(&encoder->images, compare_images);
	for (size_t i = 0; i < encoder->images.count; i++)
		sl_map_find(&encoder->number_of, encoder->images.items[i]->index)->value = i;
	return true;
}

static void put_image(struct sl_buffer *out, const struct sl_image_identity *is)
{
	sl_buffer_add_varint(out, is->kind);
	sl_buffer_add_varint(out, is->build_id.size);
	sl_buffer_add(out, is->build_id.bytes, is->build_id.size);
	put_text(out, is->path);
	put_text(out, is->anchor);
	sl_buffer_add_varint(out, is->base);
	sl_buffer_add_varint(out, (uint32_t)is->pid);
}

static void put_numbers(struct sl_buffer *out, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sl_buffer_add_varint(out, numbers[i]);
}

static void put_blocks(struct encoder *encoder, const struct sl_image *image)
{
	const struct sl_counted_block *all = encoder->profile->blocks.items;
	size_t first = encoder->next_block, end = first;

	while (end < encoder->profile->blocks.count && all[end].image == image)
		end++;
	sl_buffer_add_varint(&encoder->out, end - first);
	for (size_t i = first; i < end; i++) {
		const uint64_t fields[] = { all[i].offset - (i > first ? all[i - 1].offset : 0),
					    all[i].size,
					    all[i].instructions,
					    all[i].ending,
					    all[i].runs,
					    all[i].taken };

		put_numbers(&encoder->out, fields, SL_COUNT(fields));
	}
	encoder->next_block = end;
}

static void put_edges(struct encoder *encoder, const struct sl_image *image)
{
	const struct sl_edge *all = encoder->profile->edges.items;
	size_t first = encoder->next_edge, end = first;

	while (end < encoder->profile->edges.count && all[end].from_image == image)
		end++;
	sl_buffer_add_varint(&encoder->out, end - first);
	for (size_t i = first; i < end; i++) {
		const uint64_t fields[] = {
			all[i].from - (i > first ? all[i - 1].from : 0),
			sl_map_find(&encoder->number_of, all[i].to_image->index)->value, all[i].to,
			all[i].ending, all[i].count
		};

		put_numbers(&encoder->out, fields, SL_COUNT(fields));
	}
	encoder->next_edge = end;
}

static enum sl_status encode(struct encoder *encoder, struct sl_error *err)
{
	struct sl_buffer *out = &encoder->out;

	if (!number_images(encoder))
		return sl_fail_memory(err);
	sl_buffer_add(out, SL_PROFILE_MAGIC, strlen(SL_PROFILE_MAGIC));
	sl_buffer_add_varint(out, SL_PROFILE_VERSION);
	put_account(out, &encoder->profile->account);
	sl_buffer_add_varint(out, encoder->images.count);
	SL_VEC_EACH(image, &encoder->images)
		put_image(out, &(*image)->is);
	SL_VEC_EACH(image, &encoder->images) {
		put_blocks(encoder, *image);
		put_edges(encoder, *image);
	}
	sl_buffer_add32(out, (uint32_t)crc32_z(0, (const uint8_t *)out->data, out->size));
	return sl_buffer_check(out, err);
}

static enum sl_status store(struct sl_export *request, struct sl_profile *profile,
			    struct encoder *encoder, struct sl_error *err)
{
	struct sl_output out;

	SL_TRY(sl_profile_read(profile, request->input, err));
	SL_TRY(sl_profile_check(profile, err));
	if (!profile->blocks.count)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s gives only samples, and a profile holds the counts of trace; record with "
			"'sightline trace'",
			profile->account.path);
	SL_TRY(encode(encoder, err));
	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	fwrite(encoder->out.data, 1, encoder->out.size, out.stream);
	SL_TRY(sl_output_commit(&out, err));
	sl_export_note_losses(request, &profile->account);
	return SL_OK;
}

static enum sl_status write_profile(struct sl_export *request, struct sl_error *err)
{
	struct sl_profile profile = { .with_edges = true, .by_build = true };
	struct encoder encoder = { .profile = &profile };
	enum sl_status status = store(request, &profile, &encoder, err);

	sl_buffer_free(&encoder.out);
	sl_vec_free(&encoder.images);
	sl_map_free(&encoder.number_of);
	sl_profile_free(&profile);
	return status;
}

const struct sl_export_format sl_export_profile = {
	.name = "profile",
	.summary = "compact counts, by build ID, to merge and to read as a capture",
	.write = write_profile,
};
