#include "capture/snapshot/bare.h"

#include <limits.h>
#include <stdio.h>

#include "arch/coresight.h"
#include "base/bytes.h"
#include "base/parse.h"
#include "base/spool.h"
#include "image/bare_names.h"
#include "image/name_list.h"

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
	struct sl_side_band side_band = {
		.kind = SL_SIDE_BAND_MMAP, .pid = memory, .tid = memory, .mapping = mapping
	};

	if (!sl_bare_names_note(mapping.image,
				(struct sl_placed_part){ mapping.start, mapping.offset,
							 mapping.end - mapping.start }))
		return sl_fail_memory(err);
	return sl_system_note(&capture->system, side_band, err);
}

enum sl_status sl_bare_image(struct sl_capture *capture, const char *path, enum sl_part_place place,
			     struct sl_image **image, struct sl_error *err)
{
	struct sl_images *images = capture->system.images;
	struct sl_image_identity is = { .path = path };
	struct sl_build_id unused;
	bool is_elf;
	struct sl_file dump;
	struct sl_error why;

	SL_TRY(sl_elf_probe(path, &is_elf, &unused, err));
	is.kind = is_elf ? SL_IMAGE_FILE : SL_IMAGE_DUMP;
	*image = sl_images_get(images, &is);
	if (!*image)
		return sl_fail_memory(err);
	/* This very file is meant, and not one of its name in the sysroot. */
	if ((*image)->loaded)
		return sl_images_check(images, err);
	(*image)->places[SL_PART_PROGRAM] = place;
	if (is.kind == SL_IMAGE_FILE) {
		SL_TRY(sl_images_map(images, path, &(*image)->parts[SL_PART_PROGRAM], err));
	} else if (sl_inputs_map(&images->inputs, path, &dump, &why) == SL_OK) {
		SL_TRY(sl_images_keep(images, dump, err));
		(*image)->parts[SL_PART_PROGRAM] = dump;
	} else {
		SL_TRY(sl_pass_shortage(&why, err)); /* Loading it will say what else is wrong. */
	}
	return sl_image_load(*image, err);
}

/* @address, if there is one, is where the first segment was loaded. */
static enum sl_status map_elf(struct sl_capture *capture, int32_t memory, struct sl_image *image,
			      const uint64_t *address, struct sl_error *err)
{
	SL_VEC_EACH(segment, &image->elf->segments) {
		uint64_t shift = address ? *address - image->elf->segments.items[0].address : 0;
		uint64_t start = segment->address + shift;

		SL_TRY(sl_bare_map(capture, memory,
				   (struct sl_mapping){ start, start + segment->size, image,
							segment->offset, NULL },
				   err));
	}
	return SL_OK;
}

enum sl_status sl_bare_add_image(struct sl_capture *capture, int32_t memory, const char *text,
				 struct sl_error *err)
{
	const char *at = strrchr(text, '@');
	uint64_t address = 0;
	bool placed = at && sl_parse_number(at + 1, &address, NULL) == SL_OK;
	struct sl_image *image;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s", placed ? (int)(at - text) : PATH_MAX, text);
	SL_TRY(sl_bare_image(capture, path, SL_PLACE_NAMED, &image, err));
	if (image->problem)
		return sl_fail(err, SL_E_NOT_FOUND, "%s", image->problem);
	if (image->elf)
		return map_elf(capture, memory, image, placed ? &address : NULL, err);
	if (!placed)
		return sl_fail(
			err, SL_E_INVALID,
			"%s is not an ELF file, so it needs an address; write FILE@0xADDRESS",
			path);
	return sl_bare_map(capture, memory,
			   (struct sl_mapping){ address,
						address + image->parts[SL_PART_PROGRAM].size, image,
						0, NULL },
			   err);
}

enum sl_status sl_bare_add_kernel(struct sl_capture *capture, int32_t memory, struct sl_error *err)
{
	const struct sl_images *images = capture->system.images;
	uint64_t address, linked, listed;
	struct sl_image *image;

	if (!images->vmlinux)
		return SL_OK;
	SL_TRY(sl_bare_image(capture, images->vmlinux, SL_PLACE_NAMED, &image, err));
	if (!image->elf || !image->elf->segments.count)
		return SL_OK; /* It is packed, or has only symbols. Those still name the dumps. */
	address = image->elf->segments.items[0].address;
	listed = sl_kallsyms_address(&images->kallsyms, "_stext");
	if (listed && sl_elf_symbol_address(image->elf, "_stext", &linked))
		address += listed - linked;
	return map_elf(capture, memory, image, &address, err);
}

enum sl_status sl_bare_open_dump(struct sl_capture *capture, const struct sl_read_options *options,
				 struct sl_error *err)
{
	if (!capture->file.size)
		return sl_fail(err, SL_E_INVALID, "%s is a folder; --raw takes a file",
			       capture->path);
	SL_TRY(sl_bare_add_kernel(capture, 0, err));
	SL_VEC_EACH(image, &options->raw_images)
		SL_TRY(sl_bare_add_image(capture, 0, *image, err));
	capture->bare = true;
	return sl_system_settle(&capture->system, SL_END_OF_TIME, err);
}

struct sl_process *sl_bare_memory(const struct sl_capture *capture, int32_t memory)
{
	return sl_map_pointer(&capture->system.by_pid, (uint32_t)memory);
}
