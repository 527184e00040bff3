/* Loading an image's code, debug file and symbols, each when it is first wanted. */
#include "base/bits.h"
#include "base/checksum.h"
#include "image/bare_names.h"
#include "image/kernel.h"
#include "image/locate.h"
#include "image/name_list.h"
#include "image/parts.h"
#include "image/saved.h"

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
		if (image->problem)
			return SL_OK;
		return sl_image_set_problem(image, err,
					    "%s is code with no file, and the capture has no copy; "
					    "have the JIT write a jitdump file",
					    image->is.path);
	default:
		return sl_kernel_load(image, err);
	}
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
	image->withheld = false;
	image->lender = copy;
	image->parts[SL_PART_PROGRAM] = copy->parts[SL_PART_PROGRAM];
	image->parts[SL_PART_DEBUG] = copy->parts[SL_PART_DEBUG];
	image->places[SL_PART_PROGRAM] = copy->places[SL_PART_PROGRAM];
	image->places[SL_PART_DEBUG] = copy->places[SL_PART_DEBUG];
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
		/* A profile has the names, and by now the map may be another process's. */
		if (image->is.checksum || image->jit_files_sought)
			return SL_OK;
		SL_TRY(sl_locate_jit_map(image, err));
		return sl_read_jit_map(&image->symbols, &image->parts[SL_PART_NAMES], err);
	case SL_IMAGE_KERNEL:
	case SL_IMAGE_MODULE:
		return sl_kernel_load_symbols(image, err);
	default:
		return load_file_symbols(image, err);
	}
}

static bool use_recorded_symbols(struct sl_image *image)
{
	SL_VEC_EACH(symbol, &image->recorded_symbols.functions)
		if (!sl_symbols_add(&image->symbols, *symbol))
			return false;
	return sl_symbols_sort(&image->symbols);
}

static enum sl_status use_kernel_symbols(struct sl_image *image, struct sl_error *err)
{
	const struct sl_images *images = image->set;
	struct sl_image *kernel;

	if (!images->vmlinux && !images->kallsyms.data && !images->sysroot)
		return SL_OK;
	kernel = sl_images_linked_kernel(image->set);
	if (!kernel)
		return sl_fail_memory(err);
	SL_TRY(sl_image_load_symbols(kernel, err));
	return sl_bare_names_take(image, &kernel->symbols, err);
}

static enum sl_status load_symbols(struct sl_image *image, struct sl_error *err)
{
	SL_TRY(sl_image_load(image, err));
	SL_TRY(load_own_symbols(image, err));
	if (!image->symbols.functions.count && image->placed.count)
		SL_TRY(use_kernel_symbols(image, err));
	if (!image->symbols.functions.count && !use_recorded_symbols(image))
		return sl_fail_memory(err);
	if (!sl_image_use_saved_functions(image) ||
	    !sl_symbols_find_parts(&image->symbols, sl_image_file(image)))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_image_load_symbols(struct sl_image *image, struct sl_error *err)
{
	return once(image, &image->symbols_loaded, load_symbols, err);
}

/* What the kernel calls memory that no folder has ever held. */
static bool is_fileless(const char *path)
{
	static const char *const starts[] = {
		"[", "//", "/memfd:", "/dev/", "/SYSV", "/anon_hugepage", "anon_inode:"
	};

	for (size_t i = 0; i < SL_COUNT(starts); i++)
		if (strncmp(path, starts[i], strlen(starts[i])) == 0)
			return strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
	return !*path;
}

bool sl_image_lacks_names(const struct sl_image *image)
{
	if (!image->problem || image->symbols.functions.count)
		return false;
	if (image->is.file.digest.size)
		return true;
	return image->is.kind == SL_IMAGE_FILE ? !is_fileless(image->is.path) : image->wrong_build;
}

/* A sum, so that the order of the parts does not matter. It is never 0. */
static uint64_t sum_generated_code(const struct sl_image *image)
{
	uint64_t sum = 0;

	SL_VEC_EACH(function, &image->symbols.functions)
		sum += sl_hash(sl_hash(function->offset) + function->size +
			       sl_checksum(function->name, strlen(function->name)));
	SL_VEC_EACH(piece, &image->saved.code)
		sum += sl_hash(sl_hash(piece->offset) + sl_checksum(piece->bytes, piece->size));
	return sum | 1;
}

enum sl_status sl_image_take_checksum(struct sl_image *image, struct sl_error *err)
{
	/* An APC capture does not say that its ID is a digest, but the file shows it. */
	const bool has_real_id = image->is.build_id.size && !image->is.build_id.is_digest &&
				 (!image->elf || image->elf->build_id.size);

	if (image->checksum || has_real_id)
		return SL_OK;
	if (image->is.kind == SL_IMAGE_ANONYMOUS && !image->is.build_id.size) {
		SL_TRY(sl_image_load_symbols(image, err));
		image->checksum = sum_generated_code(image);
	} else if (image->is.kind == SL_IMAGE_FILE) {
		SL_TRY(sl_image_load(image, err));
		image->checksum = image->elf ? sl_checksum(image->elf->data, image->elf->size) : 0;
	}
	return SL_OK;
}

uint64_t sl_image_code_sum(const struct sl_image *image)
{
	if (image->is.code_sum || image->is.kind != SL_IMAGE_FILE || image->checksum || !image->elf)
		return image->is.code_sum;
	return sl_elf_code_sum(image->elf);
}
