/* Exact counts, stored for merging. No order or grouping of the inputs changes the bytes. */
#include "analysis/profile/profile.h"

#include <zlib.h>

#include "capture/profile/format.h"
#include "export/destination.h"
#include "export/formats.h"
#include "image/reach.h"
#include "image/saved.h"

struct encoder {
	const struct sl_profile *profile;
	struct sl_buffer out;
	/* In the order of the profile's blocks and edges. */
	SL_VEC(struct sl_image *) images;
	struct sl_map number_of; /* By an image's index. */
	size_t next_block, next_edge;
	sl_symbol_list functions; /* Of the image that is being written. */
};

static void put_text(struct sl_buffer *out, const char *text)
{
	sl_buffer_add(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

static enum sl_status put_account(struct sl_buffer *out, const struct sl_account *account,
				  struct sl_error *err)
{
	sl_facts facts = { 0 };
	enum sl_status status = sl_account_facts(account, sl_account_reasons(account), &facts, err);
	unsigned int flags = (account->any_real ? SL_PROFILE_ANY_REAL : 0U) |
			     (facts.count ? SL_PROFILE_HAS_FACTS : 0U);

	sl_buffer_add_varint(out, flags);
	put_text(out, account->origin.board);
#define PUT(field) sl_buffer_add_varint(out, account->field);
	SL_PROFILE_TOTALS(PUT)
#undef PUT
	if (facts.count)
		sl_buffer_add_varint(out, facts.count);
	SL_VEC_EACH(fact, &facts) {
		put_text(out, fact->name);
		put_text(out, fact->value);
	}
	sl_facts_free(&facts);
	return status;
}

static bool note_image(struct encoder *encoder, struct sl_image *image)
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

static void put_image(struct sl_buffer *out, const struct sl_image *image)
{
	const struct sl_image_identity *is = &image->is;

	sl_buffer_add_varint(out, is->kind);
	sl_buffer_add_varint(out, is->build_id.size);
	sl_buffer_add(out, is->build_id.bytes, is->build_id.size);
	put_text(out, is->path);
	put_text(out, is->anchor);
	sl_buffer_add_varint(out, is->base);
	sl_buffer_add_varint(out, (uint32_t)is->pid);
	sl_buffer_add_varint(out, image->checksum);
	sl_buffer_add_varint(out, sl_image_code_sum(image));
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

/* Lists the functions that hold any of the blocks from @first up to .next_block. */
static bool list_functions(struct encoder *encoder, const struct sl_symbols *symbols, size_t first)
{
	uint64_t listed_to = 0;

	encoder->functions.count = 0;
	for (size_t i = first; i < encoder->next_block; i++) {
		const struct sl_counted_block *block = &encoder->profile->blocks.items[i];
		const struct sl_symbol *function;

		while ((function = sl_symbols_from(symbols, SL_MAX(block->offset, listed_to))) &&
		       function->offset < block->offset + block->size) {
			if (!sl_vec_push(&encoder->functions, *function))
				return false;
			listed_to = function->offset + function->size;
		}
	}
	return true;
}

static void put_functions(struct sl_buffer *out, const sl_symbol_list *functions)
{
	uint64_t previous = 0;

	sl_buffer_add_varint(out, functions->count);
	SL_VEC_EACH(function, functions) {
		const uint64_t fields[] = { function->offset - previous, function->size,
					    function->kind };

		put_numbers(out, fields, SL_COUNT(fields));
		put_text(out, function->name);
		previous = function->offset;
	}
}

/* A jitdump file also has the code of functions that never ran. */
static bool has_run(const struct encoder *encoder, const struct sl_extent *piece)
{
	const struct sl_symbols ran = { .functions = encoder->functions };
	const struct sl_symbol *function = sl_symbols_from(&ran, piece->offset);

	return function && function->offset < piece->offset + piece->size;
}

static void put_generated_code(struct encoder *encoder, struct sl_image *image)
{
	const bool may_copy = !image->saved.code.count || sl_reach_may_copy(image, SL_PART_PROGRAM);
	struct sl_buffer *out = &encoder->out;
	uint64_t previous = 0, count = 0;

	sl_image_sort_saved_code(image);
	SL_VEC_EACH(piece, &image->saved.code)
		count += may_copy && has_run(encoder, piece);
	sl_buffer_add_varint(out, count);
	SL_VEC_EACH(piece, &image->saved.code) {
		if (!may_copy || !has_run(encoder, piece))
			continue;
		sl_buffer_add_varint(out, piece->offset - previous);
		sl_buffer_add_varint(out, piece->size);
		sl_buffer_add(out, piece->bytes, piece->size);
		previous = piece->offset;
	}
}

static enum sl_status put_contents(struct encoder *encoder, struct sl_image *image,
				   struct sl_error *err)
{
	size_t first = encoder->next_block;

	SL_TRY(sl_image_load_symbols(image, err));
	put_blocks(encoder, image);
	put_edges(encoder, image);
	if (!list_functions(encoder, &image->symbols, first))
		return sl_fail_memory(err);
	put_functions(&encoder->out, &encoder->functions);
	put_generated_code(encoder, image);
	return SL_OK;
}

static enum sl_status encode(struct encoder *encoder, struct sl_error *err)
{
	struct sl_buffer *out = &encoder->out;

	if (!number_images(encoder))
		return sl_fail_memory(err);
	sl_buffer_add(out, SL_PROFILE_MAGIC, strlen(SL_PROFILE_MAGIC));
	sl_buffer_add_varint(out, SL_PROFILE_VERSION);
	SL_TRY(put_account(out, &encoder->profile->analysis->account, err));
	sl_buffer_add_varint(out, encoder->images.count);
	SL_VEC_EACH(image, &encoder->images)
		put_image(out, *image);
	SL_VEC_EACH(image, &encoder->images)
		SL_TRY(put_contents(encoder, *image, err));
	sl_buffer_add32(out, (uint32_t)crc32_z(0, (const uint8_t *)out->data, out->size));
	return sl_buffer_check(out, err);
}

/* A profile of version 1 has no checksums, and only the file can give one. */
static void warn_of_unknown_builds(const struct encoder *encoder, const struct sl_log *log)
{
	SL_VEC_EACH(each, &encoder->images) {
		const struct sl_image *image = *each;

		if (image->is.kind == SL_IMAGE_FILE && !image->is.build_id.size &&
		    !image->checksum && image->problem)
			sl_warn(log, "%s has no build ID, and is stored without its checksum: %s",
				image->name, image->problem);
	}
}

static enum sl_status store(struct sl_export *request, const struct sl_profile *profile,
			    struct encoder *encoder, struct sl_error *err)
{
	struct sl_output out;

	if (!profile->blocks.count)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s gives only samples, and a profile holds the counts of trace; record with "
			"'sightline trace'",
			profile->analysis->account.path);
	SL_TRY(sl_export_check_reach(request, &profile->analysis->account, false, err));
	SL_TRY(encode(encoder, err));
	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	fwrite(encoder->out.data, 1, encoder->out.size, out.stream);
	SL_TRY(sl_export_commit(request, &out, err));
	warn_of_unknown_builds(encoder, request->input->log);
	sl_export_note_losses(request, &profile->analysis->account);
	return SL_OK;
}

static enum sl_status write_profile(struct sl_export *request, struct sl_error *err)
{
	struct sl_analysis analysis = { request->input, .with_edges = true,
					.functions.by_build = true };
	struct sl_profile profile;
	struct encoder encoder = { .profile = &profile };
	enum sl_status status = sl_profile_read(&profile, &analysis, err);

	if (status == SL_OK)
		status = store(request, &profile, &encoder, err);
	sl_buffer_free(&encoder.out);
	sl_vec_free(&encoder.images);
	sl_vec_free(&encoder.functions);
	sl_map_free(&encoder.number_of);
	sl_profile_free(&profile);
	sl_analysis_free(&analysis);
	return status;
}

const struct sl_export_format sl_export_profile = {
	.name = "profile",
	.summary = "compact counts, by build ID, to merge and to read as a capture",
	.read_as = "profile",
	.write = write_profile,
};
