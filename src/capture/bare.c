#include "capture/bare.h"

#include "arch/coresight.h"
#include "base/bytes.h"
#include "base/spool.h"

#define DSTREAM_BLOCK	512U
#define DSTREAM_TRAILER 8U
#define HALF_SYNC	(SL_FRAME_SYNC >> 16)

static enum sl_status drop_trailers(struct sl_file bytes, struct sl_spool *out,
				    struct sl_error *err)
{
	for (size_t at = 0; at < bytes.size; at += DSTREAM_BLOCK)
		SL_TRY(sl_spool_add(out, bytes.data + at,
				    SL_MIN(bytes.size - at, DSTREAM_BLOCK - DSTREAM_TRAILER), err));
	return SL_OK;
}

/* A full sync marks the start of a frame, and a half one is idle time. Neither can be data. */
static enum sl_status drop_syncs(struct sl_file bytes, struct sl_spool *out, struct sl_error *err)
{
	const uint32_t sync = SL_FRAME_SYNC;
	const uint8_t *first =
		bytes.size ? memmem(bytes.data, bytes.size, &sync, sizeof(sync)) : NULL;
	uint8_t frame[SL_FRAME_SIZE];
	size_t filled = 0;

	for (size_t at = first ? (size_t)(first - bytes.data) : 0; at + 2 <= bytes.size; at += 2) {
		if (at + sizeof(sync) <= bytes.size && sl_load32(bytes.data + at) == sync) {
			filled = 0;
		} else if (sl_load16(bytes.data + at) != HALF_SYNC) {
			memcpy(frame + filled, bytes.data + at, 2);
			filled = (filled + 2) % SL_FRAME_SIZE;
			if (!filled)
				SL_TRY(sl_spool_add(out, frame, sizeof(frame), err));
		}
	}
	return SL_OK;
}

static enum sl_status filter(struct sl_capture *capture, struct sl_file *bytes,
			     enum sl_status (*copy)(struct sl_file, struct sl_spool *,
						    struct sl_error *),
			     struct sl_error *err)
{
	struct sl_spool out = { 0 };
	enum sl_status status = copy(*bytes, &out, err);

	if (status == SL_OK)
		status = sl_spool_map(&out, bytes, err);
	sl_spool_free(&out);
	return status == SL_OK ? sl_capture_keep(capture, *bytes, err) : status;
}

enum sl_status sl_bare_add_buffer(struct sl_capture *capture, struct sl_file bytes,
				  enum sl_dump_format format, uint32_t origin, struct sl_error *err)
{
	struct sl_fragment fragment = { 0, SL_END_OF_TIME, SL_NO_CPU, SL_NO_THREAD };
	struct sl_trace_piece piece = {
		.framing = format == SL_DUMP_STREAM ? SL_FRAMING_NONE : SL_FRAMING_MEMORY,
		.origin = origin,
		.tag = capture->fragments.count,
	};

	if (format == SL_DUMP_DSTREAM)
		SL_TRY(filter(capture, &bytes, drop_trailers, err));
	if (format == SL_DUMP_DSTREAM || format == SL_DUMP_PORT)
		SL_TRY(filter(capture, &bytes, drop_syncs, err));
	piece.data = bytes.data;
	piece.size = bytes.size;
	if (!sl_vec_push(&capture->fragments, fragment) || !sl_vec_push(&capture->pieces, piece))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_bare_map(struct sl_capture *capture, int32_t memory, struct sl_mapping mapping,
			   struct sl_error *err)
{
	struct sl_change change = {
		.kind = SL_CHANGE_MAP, .pid = memory, .tid = memory, .mapping = mapping
	};

	return sl_system_note(&capture->system, change, err);
}

enum sl_status sl_bare_image(struct sl_capture *capture, const char *path, bool may_be_elf,
			     struct sl_image **image, struct sl_error *err)
{
	struct sl_images *images = capture->system.images;
	struct sl_image_identity is = { .path = path };
	struct sl_elf *elf = NULL;

	if (may_be_elf)
		SL_TRY(sl_elf_try_open(path, &elf, err));
	is.kind = elf ? SL_IMAGE_FILE : SL_IMAGE_DUMP;
	sl_elf_close(elf);
	*image = sl_images_get(images, &is);
	if (!*image)
		return sl_fail_memory(err);
	/* This very file is meant, and not one of its name in the sysroot. */
	if (is.kind == SL_IMAGE_FILE && !(*image)->loaded)
		SL_TRY(sl_images_map(images, path, &(*image)->parts[SL_PART_PROGRAM], err));
	return sl_image_load(*image, err);
}

struct sl_process *sl_bare_memory(const struct sl_capture *capture, int32_t memory)
{
	return sl_map_pointer(&capture->system.by_pid, (uint32_t)memory);
}
