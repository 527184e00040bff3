#include "vm/root.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/file.h"
#include "image/elf/elf.h"
#include "vm/default_root.h"

#define ROOT_ADVICE "give --root a tree that has one, or leave --root out"

/* Each comes after those that it needs. One that is missing is taken to be built in. */
static const char *const modules[] = {
	"drivers/virtio/virtio",
	"drivers/virtio/virtio_ring",
	"drivers/virtio/virtio_pci_legacy_dev",
	"drivers/virtio/virtio_pci_modern_dev",
	"drivers/virtio/virtio_pci",
	"drivers/char/virtio_console",
	"fs/netfs/netfs",
	"fs/fscache/fscache",
	"net/9p/9pnet",
	"net/9p/9pnet_virtio",
	"fs/9p/9p",
	"fs/configfs/configfs",
	"drivers/hwtracing/coresight/coresight",
	"drivers/hwtracing/coresight/coresight-funnel",
	"drivers/hwtracing/coresight/coresight-replicator",
	"drivers/hwtracing/coresight/coresight-etb10",
	"drivers/hwtracing/coresight/coresight-tmc",
	"drivers/hwtracing/coresight/coresight-etm4x",
	"drivers/hwtracing/coresight/coresight-trbe",
	"drivers/perf/arm_spe_pmu",
};

SL_PRINTF(2, 3) static bool exists(char path[PATH_MAX], const char *format, ...)
{
	va_list values;
	int length;

	va_start(values, format);
	length = vsnprintf(path, PATH_MAX, format, values);
	va_end(values);
	return length < PATH_MAX && access(path, F_OK) == 0;
}

/* The kernel and its modules */

static enum sl_status check_kernel(const char *path, const struct sl_file *image,
				   struct sl_error *err)
{
	/* Where the formats that QEMU loads have their marks: Image, gzip, EFI zboot. */
	static const struct {
		size_t offset;
		const char *mark;
	} formats[] = { { 56, "ARM\x64" }, { 0, "\x1f\x8b" }, { 4, "zimg" } };

	if (image->size >= SELFMAG && !memcmp(image->data, ELFMAG, SELFMAG))
		return sl_fail(err, SL_E_FORMAT,
			       "%s is an ELF file, which cannot be booted; give --kernel its build "
			       "tree, or the arch/arm64/boot/Image in that",
			       path);
	for (size_t i = 0; i < SL_COUNT(formats); i++)
		if (sl_fits(formats[i].offset, strlen(formats[i].mark), image->size) &&
		    !memcmp(image->data + formats[i].offset, formats[i].mark,
			    strlen(formats[i].mark)))
			return SL_OK;
	return sl_fail(
		err, SL_E_FORMAT,
		"%s is not an arm64 kernel; give --kernel one, such as arch/arm64/boot/Image",
		path);
}

static bool is_release_of(const struct sl_file *image, const char *release)
{
	char banner[NAME_MAX + 32];
	int length = snprintf(banner, sizeof(banner), "Linux version %s ", release);

	return image->size && memmem(image->data, image->size, banner, (size_t)length);
}

/* The folder of modules that @image says are its own, else the newest, else "". */
static void find_modules(const char *root, const struct sl_file *image, char found[PATH_MAX])
{
	char parent[PATH_MAX], best[NAME_MAX + 1] = "";
	DIR *releases;

	found[0] = '\0';
	if (!exists(parent, "%s/usr/lib/modules", root))
		exists(parent, "%s/lib/modules", root);
	releases = opendir(parent);
	if (!releases)
		return;
	for (struct dirent *entry; (entry = readdir(releases));) {
		bool is_own = is_release_of(image, entry->d_name);

		if (entry->d_name[0] != '.' && (is_own || strverscmp(entry->d_name, best) > 0))
			snprintf(best, sizeof(best), "%s", entry->d_name);
		if (is_own)
			break;
	}
	closedir(releases);
	if (best[0])
		exists(found, "%s/%s", parent, best);
}

static enum sl_status add_module(struct sl_vm_root *root, size_t index, const char *path,
				 struct sl_error *err)
{
	root->drivers_are_modules |= !strcmp(sl_path_name(modules[index]), "coresight");
	return sl_words_add(&root->modules, path) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status list_modules(struct sl_vm_root *root, const char *folder,
				   struct sl_error *err)
{
	static const char *const suffixes[] = { "", ".xz", ".gz", ".zst" };
	char path[PATH_MAX];

	for (size_t i = 0; folder[0] && i < SL_COUNT(modules); i++)
		for (size_t j = 0; j < SL_COUNT(suffixes); j++) {
			if (!exists(path, "%s/kernel/%s.ko%s", folder, modules[i], suffixes[j]))
				continue;
			SL_TRY(add_module(root, i, path, err));
			break;
		}
	return SL_OK;
}

/* A tree keeps the modules of earlier configurations, so only those in modules.order count. */
static enum sl_status list_built_modules(struct sl_vm_root *root, struct sl_error *err)
{
	struct sl_buffer order = { 0 };
	enum sl_status status = SL_OK;
	char path[PATH_MAX], stem[NAME_MAX];

	if (exists(path, "%s/modules.order", root->tree))
		status = sl_file_read(path, &order, err);
	for (size_t i = 0; status == SL_OK && i < SL_COUNT(modules); i++) {
		snprintf(stem, sizeof(stem), "%s.", modules[i]);
		if (!strstr(sl_buffer_text(&order), stem))
			continue;
		status = exists(path, "%s/%s.ko", root->tree, modules[i])
				 ? add_module(root, i, path, err)
				 : sl_fail(err, SL_E_NOT_FOUND,
					   "there is no %s; run 'make modules'", path);
	}
	sl_buffer_free(&order);
	return status;
}

static enum sl_status use_build_tree(struct sl_vm_root *root, const char *tree,
				     struct sl_error *err)
{
	if (!realpath(tree, root->tree))
		return sl_fail_errno(err, "cannot use the build tree %s", tree);
	if (!exists(root->kernel, "%s/arch/arm64/boot/Image", root->tree))
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s has no arch/arm64/boot/Image; run 'make ARCH=arm64 Image modules' there",
			tree);
	return list_built_modules(root, err);
}

static enum sl_status find_own_kernel(struct sl_vm_root *root, struct sl_error *err)
{
	char folder[PATH_MAX];

	find_modules(root->folder, &(struct sl_file){ 0 }, folder);
	if (folder[0] &&
	    (exists(root->kernel, "%s/vmlinuz", folder) ||
	     exists(root->kernel, "%s/boot/vmlinuz-%s", root->folder, sl_path_name(folder))))
		return list_modules(root, folder, err);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"%s has no kernel in usr/lib/modules or boot; give --kernel, or " ROOT_ADVICE,
		root->folder);
}

static enum sl_status find_kernel(struct sl_vm_root *root, const char *kernel, struct sl_error *err)
{
	char folder[PATH_MAX];
	struct sl_file image;
	enum sl_status status;

	if (kernel && exists(folder, "%s/.", kernel))
		SL_TRY(use_build_tree(root, kernel, err));
	else if (kernel)
		snprintf(root->kernel, sizeof(root->kernel), "%s", kernel);
	else
		SL_TRY(find_own_kernel(root, err));
	SL_TRY(sl_file_map(root->kernel, &image, err));
	status = check_kernel(root->kernel, &image, err);
	if (status == SL_OK && kernel && !root->tree[0]) {
		find_modules(root->folder, &image, folder);
		status = list_modules(root, folder, err);
		root->drivers_are_modules &= is_release_of(&image, sl_path_name(folder));
	}
	sl_file_unmap(&image);
	return status;
}

static enum sl_status find_busybox(struct sl_vm_root *root, struct sl_error *err)
{
	struct sl_elf *elf;
	bool suits;

	if (!exists(root->busybox, "%s/usr/bin/busybox", root->folder) &&
	    !exists(root->busybox, "%s/bin/busybox", root->folder))
		return sl_fail(err, SL_E_NOT_FOUND, "%s has no bin/busybox; " ROOT_ADVICE,
			       root->folder);
	SL_TRY(sl_elf_open(root->busybox, &elf, err));
	suits = sl_elf_is_aarch64(elf) && !elf->interpreter;
	sl_elf_close(elf);
	if (!suits)
		return sl_fail(err, SL_E_FORMAT,
			       "%s is not a static AArch64 program; use arm64's busybox-static",
			       root->busybox);
	return SL_OK;
}

enum sl_status sl_vm_root_open(struct sl_vm_root *root, const char *folder, const char *kernel,
			       const struct sl_log *log, struct sl_error *err)
{
	char cached[PATH_MAX];

	*root = (struct sl_vm_root){ 0 };
	if (!folder) {
		SL_TRY(sl_vm_default_root(cached, log, err));
		folder = cached;
	}
	if (!realpath(folder, root->folder))
		return sl_fail_errno(err, "cannot use the root %s", folder);
	SL_TRY(find_kernel(root, kernel, err));
	return find_busybox(root, err);
}

void sl_vm_root_free(struct sl_vm_root *root)
{
	sl_words_free(&root->modules);
}
