#include "image/kernel.h"

#include <stdio.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/spool.h"
#include "image/locate.h"
#include "image/name_list.h"

/* It is copied, since /proc/kallsyms cannot be mapped. */
static enum sl_status copy_list(const char *path, struct sl_file *file, struct sl_error *err)
{
	struct sl_spool copy = { 0 };
	enum sl_status status;
	int fd;

	SL_TRY(sl_file_open(path, &fd, err));
	status = sl_spool_add_fd(&copy, fd, err);
	if (status == SL_OK)
		status = sl_spool_map(&copy, file, err);
	sl_spool_free(&copy);
	close(fd);
	return status;
}

static enum sl_status name_kallsyms(struct sl_images *images, const char *path,
				    struct sl_error *err)
{
	struct sl_file list;

	SL_TRY(sl_inputs_note(&images->inputs, path, err));
	SL_TRY(copy_list(path, &list, err));
	SL_TRY(sl_images_keep(images, list, err));
	if (!sl_kallsyms_has_code(&list))
		return sl_fail(err, SL_E_FORMAT,
			       "%s gives the address of no function; copy /proc/kallsyms as root, "
			       "or name the System.map of the kernel's build or debug package",
			       path);
	images->kallsyms = list;
	return SL_OK;
}

static enum sl_status name_vmlinux(struct sl_images *images, const char *path, struct sl_error *err)
{
	struct sl_file file;

	SL_TRY(sl_images_map(images, path, &file, err));
	if (file.size < SELFMAG || memcmp(file.data, ELFMAG, SELFMAG) != 0)
		return sl_fail(err, SL_E_FORMAT,
			       "%s is not an ELF file; name vmlinux, and not vmlinuz or Image, or "
			       "name a System.map with --kallsyms",
			       path);
	images->vmlinux = path;
	return SL_OK;
}

enum sl_status sl_kernel_name_files(struct sl_images *images, const char *vmlinux,
				    const char *kallsyms, struct sl_error *err)
{
	if (vmlinux)
		SL_TRY(name_vmlinux(images, vmlinux, err));
	return kallsyms ? name_kallsyms(images, kallsyms, err) : SL_OK;
}

/* Adds the segments of @elf, in which the image's offset 0 has the address @base. */
static enum sl_status add_segments(struct sl_image *image, const struct sl_elf *elf, uint64_t base,
				   struct sl_error *err)
{
	SL_VEC_EACH(segment, &elf->segments) {
		uint64_t before = segment->address < base ? base - segment->address : 0;

		if (before < segment->size &&
		    !sl_vec_push(&image->code,
				 (struct sl_extent){ segment->address + before - base,
						     segment->size - before,
						     elf->data + segment->offset + before }))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status add_kcore(struct sl_image *image, const struct sl_file *file,
				struct sl_error *err)
{
	struct sl_elf *kcore;
	enum sl_status status;

	if (!file->data)
		return SL_OK;
	status = sl_elf_from_memory("kcore", file->data, file->size, &kcore, err);
	if (status != SL_OK)
		return status == SL_E_MEMORY ? status : SL_OK;
	status = add_segments(image, kcore, image->is.base, err);
	sl_elf_close(kcore);
	return status;
}

/* Where the address that the capture calls the base was linked. */
static uint64_t linked_base(const struct sl_image *image)
{
	uint64_t address;
	GElf_Shdr text;

	if (image->is.kind == SL_IMAGE_MODULE || !image->is.base)
		return 0;
	if (image->is.anchor && sl_elf_symbol_address(image->elf, image->is.anchor, &address))
		return address;
	return sl_elf_section(image->elf, ".text", &text) ? text.sh_addr : image->is.base;
}

/* The kernel patches itself, so a copy of its live code comes before the file that was built. */
enum sl_status sl_kernel_load(struct sl_image *image, struct sl_error *err)
{
	const struct sl_image *kernel = image->is.kernel ? image->is.kernel : image;

	SL_TRY(add_kcore(image, &kernel->parts[SL_PART_KCORE], err));
	SL_TRY(sl_locate_program(image, err));
	if (image->elf)
		image->anchor_address = linked_base(image);
	if (image->elf && image->is.kind == SL_IMAGE_KERNEL)
		SL_TRY(add_segments(image, image->elf, image->anchor_address, err));
	if (image->code.count) {
		free(image->problem);
		image->problem = NULL;
		image->wrong_build = false;
		return SL_OK;
	}
	if (image->is.kind == SL_IMAGE_MODULE)
		return sl_image_set_problem(image, err,
					    "the code of module %s is linked only as it is loaded; "
					    "record with 'perf record --kcore'",
					    image->name);
	if (image->wrong_build)
		return SL_OK;
	return sl_image_set_problem(
		image, err,
		"cannot find the kernel's code; record with 'perf record "
		"--kcore', or name vmlinux with -k or its folder with --sysroot");
}

/* Turns a symbol's offset in the ELF file into its offset in the image. */
static bool move_symbol(const struct sl_image *image, struct sl_symbol *symbol)
{
	uint64_t address;
	GElf_Shdr text;

	if (image->is.kind == SL_IMAGE_MODULE) {
		if (!sl_elf_section(image->elf, ".text", &text))
			return false;
		symbol->offset -= text.sh_offset;
		return symbol->offset < text.sh_size;
	}
	if (!sl_elf_address_of(image->elf, symbol->offset, &address))
		return false;
	symbol->offset = address - image->anchor_address;
	return address >= image->anchor_address;
}

static void move_symbols(const struct sl_image *image, sl_symbol_list *list)
{
	size_t count = 0;

	SL_VEC_EACH(symbol, list)
		if (move_symbol(image, symbol))
			list->items[count++] = *symbol;
	list->count = count;
}

static enum sl_status load_from_elf(struct sl_image *image, struct sl_error *err)
{
	SL_TRY(sl_symbols_load(&image->symbols, image->elf, NULL, err));
	move_symbols(image, &image->symbols.functions);
	move_symbols(image, &image->symbols.aliases);
	return sl_symbols_sort(&image->symbols) ? SL_OK : sl_fail_memory(err);
}

/* The list may come from another boot, with another random base: the anchor says by how much. */
static uint64_t listed_base(const struct sl_image *kernel)
{
	uint64_t listed = 0;

	if (kernel->is.anchor && kernel->is.base)
		listed = sl_kallsyms_address(&kernel->parts[SL_PART_NAMES], kernel->is.anchor);
	return listed ? listed : kernel->is.base;
}

static enum sl_status load_from_kallsyms(struct sl_image *image, struct sl_error *err)
{
	struct sl_image *kernel = image->is.kernel ? image->is.kernel : image;
	const char *name = image->name + (image->name[0] == '[');
	char module[128];

	SL_TRY(sl_locate_kallsyms(kernel, err));
	if (image->is.kind == SL_IMAGE_KERNEL)
		return sl_read_kallsyms(&image->symbols, &kernel->parts[SL_PART_NAMES],
					kernel->is.base ? NULL : "*", listed_base(kernel), err);
	if (listed_base(kernel) != kernel->is.base)
		return SL_OK; /* Modules move independently. */
	snprintf(module, sizeof(module), "%.*s", (int)strcspn(name, ".]"), name);
	return sl_read_kallsyms(&image->symbols, &kernel->parts[SL_PART_NAMES], module,
				image->is.base, err);
}

/* Where the capture gives no base, only kallsyms knows what a randomised kernel's was. */
static bool prefers_list(const struct sl_image *image)
{
	return image->set->kallsyms.data || (!image->is.base && !image->set->vmlinux);
}

enum sl_status sl_kernel_load_symbols(struct sl_image *image, struct sl_error *err)
{
	const bool list_first = prefers_list(image);

	if (list_first)
		SL_TRY(load_from_kallsyms(image, err));
	if (image->elf && !image->symbols.functions.count)
		SL_TRY(load_from_elf(image, err));
	return list_first || image->symbols.functions.count ? SL_OK
							    : load_from_kallsyms(image, err);
}
