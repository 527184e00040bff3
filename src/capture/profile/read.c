/* A stored profile, read as a capture that holds only counts. */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/scanner.h"
#include "capture/formats.h"
#include "capture/limits.h"
#include "capture/profile/format.h"
#include "image/saved.h"

#define MAGIC_SIZE     (sizeof(SL_PROFILE_MAGIC) - 1)
#define MAX_BLOCK_SIZE (16 * SL_MIB)

struct reader {
	const char *path;
	uint64_t version;
	struct sl_stored_counts stored;
	SL_VEC(struct sl_image *) images;
	SL_VEC(struct sl_range_count) ranges;
	SL_VEC(struct sl_edge_count) edges;
};

/* A value that is out of range spoils the scanner, as running off its end does. */
static uint64_t take_up_to(struct sl_scanner *in, uint64_t most)
{
	uint64_t value = sl_take_varint(in);

	if (value <= most)
		return value;
	sl_take(in, UINT64_MAX);
	return 0;
}

static bool take_image(struct reader *reader, struct sl_images *images, struct sl_scanner *in)
{
	struct sl_image_identity is = { .kind = (enum sl_image_kind)take_up_to(in,
									       SL_IMAGE_MODULE) };
	struct sl_scanner id = sl_take_part(in, take_up_to(in, SL_BUILD_ID_MAX));
	struct sl_image *image;

	is.path = sl_take_text(in);
	is.anchor = sl_take_text(in);
	is.anchor = *is.anchor ? is.anchor : NULL;
	is.base = sl_take_varint(in);
	is.pid = (int32_t)take_up_to(in, UINT32_MAX);
	if (reader->version > 1) {
		is.checksum = sl_take_varint(in);
		is.code_sum = sl_take_varint(in);
	}
	if (id.left)
		is.build_id = sl_build_id_from(id.at, id.left);
	is.build_id.is_digest = id.left && is.checksum;
	image = sl_images_get(images, &is);
	if (image && is.kind != SL_IMAGE_DUMP && !image->machine)
		image->machine = EM_AARCH64;
	return image && sl_vec_push(&reader->images, image);
}

static enum sl_status take_blocks(struct reader *reader, const struct sl_image *image,
				  struct sl_scanner *in, struct sl_error *err)
{
	struct sl_range_count block = { .image = image };
	uint64_t count = take_up_to(in, UINT32_MAX);

	SL_TRY(sl_check_limit(reader->path, reader->ranges.count + count, SL_MAX_HELD_RECORDS,
			      "blocks", err));
	for (; count && !in->overrun; count--) {
		block.offset += sl_take_varint(in);
		block.size = (uint32_t)take_up_to(in, MAX_BLOCK_SIZE);
		block.instructions = (uint32_t)take_up_to(in, block.size);
		block.ending = (uint16_t)take_up_to(in, UINT16_MAX);
		block.runs = sl_take_varint(in);
		block.taken = take_up_to(in, block.runs);
		if (!sl_vec_push(&reader->ranges, block))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status take_edges(struct reader *reader, const struct sl_image *image,
				 struct sl_scanner *in, struct sl_error *err)
{
	struct sl_edge_count edge = { .from_image = image };
	uint64_t count = take_up_to(in, UINT32_MAX);

	SL_TRY(sl_check_limit(reader->path, reader->edges.count + count, SL_MAX_HELD_RECORDS,
			      "edges", err));
	for (; count && !in->overrun; count--) {
		edge.from += sl_take_varint(in);
		edge.to_image = reader->images.items[take_up_to(in, reader->images.count - 1)];
		edge.to = sl_take_varint(in);
		edge.ending = (uint16_t)take_up_to(in, UINT16_MAX);
		edge.count = sl_take_varint(in);
		if (!sl_vec_push(&reader->edges, edge))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static bool take_functions(struct sl_image *image, struct sl_scanner *in)
{
	struct sl_symbol function = { 0 };

	for (uint64_t count = sl_take_varint(in); count && !in->overrun; count--) {
		function.offset += sl_take_varint(in);
		function.size = sl_take_varint(in);
		function.kind = (enum sl_symbol_kind)take_up_to(in, SL_SYMBOL_UNNAMED);
		function.name = sl_take_text(in);
		if (!sl_image_save_function(image, function))
			return false;
	}
	return true;
}

static bool take_generated_code(struct sl_image *image, struct sl_scanner *in)
{
	struct sl_extent piece = { 0 };

	for (uint64_t count = sl_take_varint(in); count && !in->overrun; count--) {
		piece.offset += sl_take_varint(in);
		piece.size = take_up_to(in, SL_MIN(UINT64_MAX - piece.offset, INT32_MAX));
		piece.bytes = sl_take(in, piece.size);
		if (piece.bytes && !sl_image_save_code(image, piece))
			return false;
	}
	return true;
}

static enum sl_status take_code(struct reader *reader, struct sl_images *images,
				struct sl_scanner *in, struct sl_error *err)
{
	uint64_t count = sl_take_varint(in);

	SL_TRY(sl_check_limit(reader->path, count, SL_MAX_CAPTURE_FILES, "programs and libraries",
			      err));
	for (; count && !in->overrun; count--)
		if (!take_image(reader, images, in))
			return sl_fail_memory(err);
	SL_VEC_EACH(image, &reader->images) {
		SL_TRY(take_blocks(reader, *image, in, err));
		SL_TRY(take_edges(reader, *image, in, err));
		if (reader->version > 1 &&
		    !(take_functions(*image, in) && take_generated_code(*image, in)))
			return sl_fail_memory(err);
	}
	reader->stored.code = (struct sl_trace_counts){ .ranges = reader->ranges.items,
							.range_count = reader->ranges.count,
							.edges = reader->edges.items,
							.edge_count = reader->edges.count };
	return SL_OK;
}

static enum sl_status state_flags(struct sl_capture *capture, uint64_t flags, struct sl_error *err)
{
	const bool holds[SL_REASONS] = {
		[SL_REASON_SNAPSHOT] = flags & SL_PROFILE_OVERWRITTEN,
		[SL_REASON_WINDOWS] = flags & SL_PROFILE_WINDOWED && !(flags & SL_PROFILE_PERIODIC),
		[SL_REASON_DUTY] = flags & SL_PROFILE_PERIODIC,
		[SL_REASON_FILTER] = flags & SL_PROFILE_FILTERED,
	};

	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (holds[reason])
			SL_TRY(sl_facts_add(&capture->facts, SL_FACT_PARTIAL,
					    sl_reason_name(reason), err));
	return SL_OK;
}

static enum sl_status take_facts(struct sl_capture *capture, struct sl_scanner *in,
				 struct sl_error *err)
{
	for (uint64_t count = take_up_to(in, SL_MAX_CAPTURE_FACTS); count && !in->overrun;
	     count--) {
		const char *name = sl_take_text(in), *value = sl_take_text(in);

		SL_TRY(sl_facts_add(&capture->facts, name, value, err));
	}
	return SL_OK;
}

static enum sl_status take_account(struct sl_capture *capture, struct sl_stored_counts *stored,
				   struct sl_scanner *in, struct sl_error *err)
{
	uint64_t flags = sl_take_varint(in);
	const char *board = sl_take_text(in);

	stored->any_real = flags & SL_PROFILE_ANY_REAL;
#define TAKE(field) stored->field = sl_take_varint(in);
	SL_PROFILE_TOTALS(TAKE)
#undef TAKE
	SL_TRY(state_flags(capture, flags, err));
	if (flags & SL_PROFILE_HAS_FACTS)
		SL_TRY(take_facts(capture, in, err));
	return *board ? sl_capture_set_text(&capture->origin.board, board, SIZE_MAX, err) : SL_OK;
}

/* Part of a profile would pass for the whole of a smaller one, so damage is refused outright. */
static enum sl_status refuse_damage(const struct sl_capture *capture, struct sl_error *err)
{
	return sl_fail(err, SL_E_FORMAT, "the profile %s is damaged or cut short; export it again",
		       capture->path);
}

static enum sl_status open_profile(struct sl_capture *capture,
				   const struct sl_read_options *options, struct sl_error *err)
{
	const size_t checked = capture->file.size - sizeof(uint32_t);
	struct sl_scanner in = { .at = capture->file.data, .left = checked };
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return sl_fail_memory(err);
	reader->path = capture->path;
	capture->reader = reader;
	capture->stored = &reader->stored;
	sl_take(&in, MAGIC_SIZE);
	reader->version = sl_take_varint(&in);
	if (reader->version > SL_PROFILE_VERSION)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is a profile of version %" PRIu64 "; try a newer Sightline",
			       capture->path, reader->version);
	if (crc32_z(0, capture->file.data, checked) != sl_load32(capture->file.data + checked))
		return refuse_damage(capture, err);
	SL_TRY(take_account(capture, &reader->stored, &in, err));
	SL_TRY(take_code(reader, options->images, &in, err));
	return in.overrun || in.left ? refuse_damage(capture, err) : SL_OK;
}

static enum sl_status list_counts(struct sl_capture *capture, sl_line_visitor *visit, void *user,
				  struct sl_error *err)
{
	const struct reader *reader = capture->reader;
	char line[1024];

	SL_VEC_EACH(block, &reader->ranges) {
		snprintf(line, sizeof(line),
			 "BLOCK %s+%#" PRIx64 " instructions=%u runs=%" PRIu64 " taken=%" PRIu64,
			 ((const struct sl_image *)block->image)->name, block->offset,
			 block->instructions, block->runs, block->taken);
		SL_TRY(visit(user, line, err));
	}
	SL_VEC_EACH(edge, &reader->edges) {
		snprintf(line, sizeof(line), "EDGE %s+%#" PRIx64 " %s+%#" PRIx64 " count=%" PRIu64,
			 ((const struct sl_image *)edge->from_image)->name, edge->from,
			 ((const struct sl_image *)edge->to_image)->name, edge->to, edge->count);
		SL_TRY(visit(user, line, err));
	}
	return SL_OK;
}

static void close_profile(struct sl_capture *capture)
{
	struct reader *reader = capture->reader;

	if (!reader)
		return;
	sl_vec_free(&reader->images);
	sl_vec_free(&reader->ranges);
	sl_vec_free(&reader->edges);
	free(reader);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)options;
	return capture->file.size >= MAGIC_SIZE &&
	       memcmp(capture->file.data, SL_PROFILE_MAGIC, MAGIC_SIZE) == 0;
}

const struct sl_capture_format sl_profile_format = {
	.name = "profile",
	.recognises = recognises,
	.open = open_profile,
	.records = list_counts,
	.close = close_profile,
};
