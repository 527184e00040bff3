#include "image/image.h"

#include "base/unpack.h"
#include "image/kernel.h"
#include "image/locate.h"
#include "image/name_list.h"

static int compare_identities(const struct sl_image_identity *a, const struct sl_image_identity *b)
{
	int order = strcmp(a->path, b->path);

	if (!order)
		order = memcmp(a->build_id.bytes, b->build_id.bytes, SL_BUILD_ID_MAX);
	if (!order)
		order = SL_COMPARE(a->kind, b->kind);
	if (!order)
		order = SL_COMPARE(a->base, b->base);
	return order ? order : SL_COMPARE(a->pid, b->pid);
}

int sl_image_compare(const struct sl_image *a, const struct sl_image *b)
{
	if (a == b || !a || !b)
		return SL_COMPARE(a != NULL, b != NULL);
	return compare_identities(&a->is, &b->is);
}

static void free_image(struct sl_image *image)
{
	sl_symbols_free(&image->symbols);
	sl_symbols_free(&image->recorded_symbols);
	sl_dwarf_close(image->dwarf);
	sl_elf_close(image->debug);
	sl_elf_close(image->elf);
	sl_vec_free(&image->code);
	free(image->problem);
	free((char *)image->is.anchor);
	free((char *)image->is.path);
	free(image);
}

static struct sl_image *add_image(struct sl_images *images, const struct sl_image_identity *is)
{
	struct sl_image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	image->is = *is;
	image->is.path = strdup(is->path);
	image->is.anchor = is->anchor ? strdup(is->anchor) : NULL;
	image->index = (uint32_t)images->all.count;
	image->set = images;
	if (!image->is.path || (is->anchor && !image->is.anchor) ||
	    !sl_vec_push(&images->all, image)) {
		free_image(image);
		return NULL;
	}
	image->name = sl_path_name(image->is.path);
	return image;
}

static uint64_t hash_identity(const struct sl_image_identity *identity)
{
	return sl_hash_bytes(identity->path, strlen(identity->path)) ^
	       sl_hash_bytes(identity->build_id.bytes, SL_BUILD_ID_MAX) ^
	       sl_hash(identity->base + (uint32_t)identity->pid);
}

struct sl_image *sl_images_find(const struct sl_images *images,
				const struct sl_image_identity *identity)
{
	struct sl_image *image = sl_map_pointer(&images->by_hash, hash_identity(identity));

	while (image && compare_identities(&image->is, identity) != 0)
		image = image->same_hash;
	return image;
}

struct sl_image *sl_images_get(struct sl_images *images, const struct sl_image_identity *identity)
{
	struct sl_image *image = sl_images_find(images, identity);
	struct sl_map_entry *entry;

	if (image)
		return image;
	entry = sl_map_insert(&images->by_hash, hash_identity(identity));
	image = entry ? add_image(images, identity) : NULL;
	if (image) {
		image->same_hash = entry->pointer;
		entry->pointer = image;
	}
	return image;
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

	SL_TRY(sl_file_map(path, &mapped, err));
	status = sl_unpack_in_place(&mapped, err);
	if (status != SL_OK) {
		sl_file_unmap(&mapped);
		return status;
	}
	SL_TRY(sl_images_keep(images, mapped, err));
	*file = mapped;
	return SL_OK;
}

void sl_images_free(struct sl_images *images)
{
	SL_VEC_EACH(image, &images->all)
		free_image(*image);
	SL_VEC_EACH(file, &images->files)
		sl_file_unmap(file);
	SL_VEC_EACH(known, &images->in_sysroot)
		free(known->path);
	sl_vec_free(&images->all);
	sl_vec_free(&images->files);
	sl_vec_free(&images->in_sysroot);
	sl_map_free(&images->by_hash);
	images->sysroot_listed = false;
	images->failure.status = SL_OK;
}

static enum sl_status use_whole_file(struct sl_image *image, struct sl_error *err)
{
	const struct sl_file *file = &image->parts[SL_PART_PROGRAM];

	if (image->problem ||
	    sl_vec_push(&image->code, (struct sl_extent){ 0, file->size, file->data }))
		return SL_OK;
	return sl_fail_memory(err);
}

static enum sl_status load_code(struct sl_image *image, struct sl_error *err)
{
	switch (image->is.kind) {
	case SL_IMAGE_FILE:
		SL_TRY(sl_locate_program(image, err));
		return use_whole_file(image, err);
	case SL_IMAGE_DUMP:
		SL_TRY(sl_locate_dump(image, err));
		return use_whole_file(image, err);
	case SL_IMAGE_ANONYMOUS:
		return sl_image_set_problem(image, err,
					    "%s is code with no file, and the capture has no copy; "
					    "for a JIT, run 'perf inject --jit' on it",
					    image->is.path);
	default:
		return sl_kernel_load(image, err);
	}
}

enum sl_status sl_images_check(const struct sl_images *images, struct sl_error *err)
{
	if (images->failure.status && err)
		*err = images->failure;
	return images->failure.status;
}

/* Takes @step unless it is *@done. A step that failed is half done, so the set remembers that. */
static enum sl_status once(struct sl_image *image, bool *done,
			   enum sl_status (*step)(struct sl_image *, struct sl_error *),
			   struct sl_error *err)
{
	struct sl_error why;

	if (!*done) {
		*done = true;
		if (step(image, &why) != SL_OK)
			image->set->failure = why;
	}
	return sl_images_check(image->set, err);
}

enum sl_status sl_image_load(struct sl_image *image, struct sl_error *err)
{
	return once(image, &image->loaded, load_code, err);
}

enum sl_status sl_image_borrow(struct sl_image *image, const struct sl_image *copy,
			       struct sl_error *err)
{
	/* Symbols that have been handed out must stay where they are. */
	if (image->elf || !copy->elf || image->symbols.functions.count)
		return SL_OK;
	free(image->problem);
	image->problem = NULL;
	image->code.count = 0;
	image->loaded = image->symbols_loaded = image->dwarf_tried = image->wrong_build = false;
	image->parts[SL_PART_PROGRAM] = copy->parts[SL_PART_PROGRAM];
	image->parts[SL_PART_DEBUG] = copy->parts[SL_PART_DEBUG];
	return sl_image_load(image, err);
}

enum sl_status sl_image_load_debug(struct sl_image *image, struct sl_error *err)
{
	SL_TRY(sl_image_load(image, err));
	return image->elf ? once(image, &image->debug_loaded, sl_locate_debug, err) : SL_OK;
}

static enum sl_status load_file_symbols(struct sl_image *image, struct sl_error *err)
{
	GElf_Shdr header;

	if (!image->elf)
		return SL_OK;
	if (!sl_elf_section(image->elf, ".symtab", &header))
		SL_TRY(sl_image_load_debug(image, err));
	return sl_symbols_load(&image->symbols, image->elf, image->debug, err);
}

static enum sl_status load_own_symbols(struct sl_image *image, struct sl_error *err)
{
	switch (image->is.kind) {
	case SL_IMAGE_ANONYMOUS:
		SL_TRY(sl_locate_jit_map(image, err));
		return sl_read_jit_map(&image->symbols, &image->parts[SL_PART_NAMES], err);
	case SL_IMAGE_KERNEL:
	case SL_IMAGE_MODULE:
		return sl_kernel_load_symbols(image, err);
	default:
		return load_file_symbols(image, err);
	}
}

static enum sl_status load_symbols(struct sl_image *image, struct sl_error *err)
{
	SL_TRY(sl_image_load(image, err));
	SL_TRY(load_own_symbols(image, err));
	if (image->symbols.functions.count)
		return SL_OK;
	sl_symbols_free(&image->symbols);
	image->symbols = image->recorded_symbols;
	image->recorded_symbols = (struct sl_symbols){ 0 };
	return sl_symbols_sort(&image->symbols) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_image_load_symbols(struct sl_image *image, struct sl_error *err)
{
	return once(image, &image->symbols_loaded, load_symbols, err);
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
