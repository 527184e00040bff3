#include "image/image.h"

#include "base/unpack.h"
#include "image/saved.h"

static int compare_identities(const struct sl_image_identity *a, const struct sl_image_identity *b)
{
	int order = strcmp(a->path, b->path);

	if (!order)
		order = memcmp(a->build_id.bytes, b->build_id.bytes, SL_BUILD_ID_MAX);
	if (!order)
		order = memcmp(a->file.digest.bytes, b->file.digest.bytes, SL_BUILD_ID_MAX);
	if (!order)
		order = SL_COMPARE(a->file.unread, b->file.unread);
	if (!order)
		order = SL_COMPARE(a->kind, b->kind);
	if (!order)
		order = SL_COMPARE(a->base, b->base);
	return order ? order : SL_COMPARE(a->pid, b->pid);
}

int sl_image_compare(const struct sl_image *a, const struct sl_image *b)
{
	int order;

	if (a == b || !a || !b)
		return SL_COMPARE(a != NULL, b != NULL);
	order = compare_identities(&a->is, &b->is);
	if (!order)
		order = SL_COMPARE(a->checksum, b->checksum);
	if (!order)
		order = SL_COMPARE(a->is.checksum, b->is.checksum);
	if (!order)
		order = SL_COMPARE(a->is.code_sum, b->is.code_sum);
	return order ? order : SL_COMPARE(a->is.capture, b->is.capture);
}

static void free_image(struct sl_image *image)
{
	sl_symbols_free(&image->symbols);
	sl_symbols_free(&image->recorded_symbols);
	sl_saved_free(&image->saved);
	sl_dwarf_close(image->dwarf);
	sl_elf_close(image->debug);
	sl_elf_close(image->elf);
	sl_vec_free(&image->code);
	SL_VEC_EACH(supplement, &image->supplements)
		free(supplement->path);
	sl_vec_free(&image->supplements);
	sl_vec_free(&image->supplied_files);
	sl_map_free(&image->supplied);
	free(image->debug_problem);
	free(image->problem);
	free(image->release);
	sl_vec_free(&image->placed);
	free((char *)image->is.anchor);
	free(image);
}

static struct sl_image *new_image(struct sl_images *images, const struct sl_image_identity *is)
{
	struct sl_image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	image->is = *is;
	image->is.anchor = is->anchor ? strdup(is->anchor) : NULL;
	image->checksum = is->checksum;
	image->index = (uint32_t)images->all.count;
	image->set = images;
	if (is->anchor && !image->is.anchor) {
		free_image(image);
		return NULL;
	}
	image->name = sl_path_name(image->is.path);
	return image;
}

static struct sl_image *add_image(struct sl_images *images, const struct sl_image_identity *is)
{
	struct sl_image *image =
		sl_vec_reserve(&images->all, images->all.count + 1) ? new_image(images, is) : NULL;

	if (image)
		images->all.items[images->all.count++] = image;
	return image;
}

struct sl_image *sl_images_linked_kernel(struct sl_images *images)
{
	const struct sl_image_identity is = { SL_IMAGE_KERNEL, .path = SL_KERNEL_NAME };

	if (!images->linked_kernel)
		images->linked_kernel = new_image(images, &is);
	return images->linked_kernel;
}

struct sl_image_key sl_image_key(const struct sl_image_identity *identity)
{
	struct sl_image_key key = { .path = (uintptr_t)identity->path,
				    .base = identity->base,
				    .capture = identity->capture,
				    .checksum = identity->checksum,
				    .code_sum = identity->code_sum,
				    .pid = identity->pid,
				    .kind = identity->kind,
				    .unread = identity->file.unread };

	memcpy(key.digest, identity->file.digest.bytes, SL_BUILD_ID_MAX);
	memcpy(key.build_id, identity->build_id.bytes, SL_BUILD_ID_MAX);
	return key;
}

struct sl_image *sl_images_find(const struct sl_images *images,
				const struct sl_image_identity *identity)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&images->paths, sl_text_key(identity->path));
	struct sl_image_key key = sl_image_key(identity);

	if (!entry)
		return NULL;
	key.path = (uintptr_t)entry->bytes;
	entry = sl_map_find_key(&images->by_key, (struct sl_key){ &key, sizeof(key) });
	return entry ? entry->pointer : NULL;
}

struct sl_image *sl_images_get(struct sl_images *images, const struct sl_image_identity *identity)
{
	struct sl_map_entry *entry = sl_map_insert_key(&images->paths, sl_text_key(identity->path));
	struct sl_image_identity is = *identity;
	struct sl_image_key key;

	if (!entry)
		return NULL;
	is.path = entry->bytes;
	key = sl_image_key(&is);
	entry = sl_map_insert_key(&images->by_key, (struct sl_key){ &key, sizeof(key) });
	if (entry && !entry->pointer)
		entry->pointer = add_image(images, &is);
	return entry ? entry->pointer : NULL;
}

enum sl_status sl_images_keep(struct sl_images *images, struct sl_file file, struct sl_error *err)
{
	if (sl_vec_push(&images->files, file))
		return SL_OK;
	sl_file_unmap(&file);
	return sl_fail_memory(err);
}

enum sl_status sl_images_map(struct sl_images *images, const char *path, struct sl_file *file,
			     struct sl_error *err)
{
	struct sl_file mapped;
	enum sl_status status;

	SL_TRY(sl_inputs_map(&images->inputs, path, &mapped, err));
	status = sl_unpack_in_place(&mapped, err);
	if (status != SL_OK) {
		sl_file_unmap(&mapped);
		return status;
	}
	SL_TRY(sl_images_keep(images, mapped, err));
	*file = mapped;
	return SL_OK;
}

enum sl_status sl_images_check(const struct sl_images *images, struct sl_error *err)
{
	if (images->failure.status && err)
		*err = images->failure;
	return images->failure.status;
}

void sl_images_free(struct sl_images *images)
{
	SL_VEC_EACH(image, &images->all)
		free_image(*image);
	if (images->linked_kernel)
		free_image(images->linked_kernel);
	images->linked_kernel = NULL;
	images->kallsyms = (struct sl_file){ 0 };
	SL_VEC_EACH(file, &images->files)
		sl_file_unmap(file);
	SL_VEC_EACH(known, &images->in_sysroot)
		free(known->path);
	sl_vec_free(&images->all);
	sl_vec_free(&images->files);
	sl_vec_free(&images->in_sysroot);
	sl_map_free(&images->by_key);
	sl_map_free(&images->paths);
	sl_inputs_free(&images->inputs);
	images->sysroot_listed = false;
	images->failure.status = SL_OK;
}

const struct sl_extent *sl_image_code(const struct sl_image *image, uint64_t offset)
{
	SL_VEC_EACH(extent, &image->code)
		if (offset - extent->offset < extent->size)
			return extent;
	return NULL;
}

bool sl_image_link_address(const struct sl_image *image, uint64_t offset, uint64_t *address)
{
	if (!image->elf)
		return false;
	if (image->is.kind == SL_IMAGE_FILE)
		return sl_elf_address_of(image->elf, offset, address);
	*address = image->anchor_address + offset;
	return true;
}

/* A module is linked only as it is loaded. */
uint64_t sl_shown_address(const struct sl_image *image, uint64_t offset)
{
	uint64_t address;

	if (!image)
		return offset;
	if (image->is.kind == SL_IMAGE_ANONYMOUS)
		return offset - sl_generation_of(offset) * SL_GENERATION;
	if (image->is.kind != SL_IMAGE_MODULE && sl_image_link_address(image, offset, &address))
		return address;
	SL_VEC_EACH(part, &image->placed)
		if (offset - part->offset < part->size)
			return part->address + offset - part->offset;
	return image->is.base + offset;
}
