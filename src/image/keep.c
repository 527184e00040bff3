#include "image/keep.h"

#include <stdio.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/clock.h"
#include "image/source.h"
#include "image/source_list.h"
#include "image/store/process.h"

/*
 * The role of a file that lists the digests of an image's debug files. It saves looking for them
 * on each run. An image that needs none links to itself.
 */
#define NEEDS "needs"

/* It also counts as a use of each. */
static bool has_debug_files(const struct sl_build_id *digest)
{
	const struct sl_build_id list = sl_store_follow(digest, NEEDS);
	struct sl_buffer text = { 0 };
	char path[SL_STORE_PATH_MAX];
	bool all;

	if (sl_build_id_equal(&list, digest))
		return true;
	all = sl_store_find(&list, path) && sl_file_read(path, &text, NULL) == SL_OK;
	for (const char *at = sl_buffer_text(&text); all && *at; at += *at == '\n') {
		const struct sl_build_id needed = sl_build_id_parse(&at);

		all = sl_store_find(&needed, path);
	}
	sl_buffer_free(&text);
	return all;
}

static struct sl_build_id keep_path(struct sl_store *store, const char *path,
				    struct sl_buffer *list)
{
	struct sl_build_id digest = { 0 };
	int fd;

	if (sl_file_open(path, &fd, NULL) == SL_OK) {
		digest = sl_store_keep_file(store, path, fd);
		close(fd);
	}
	list->failed |= !digest.size;
	sl_buffer_printf(list, "%s\n", sl_build_id_hex(&digest).text);
	return digest;
}

/* Opening debug information is slow, and only these sections can lead to other files. */
static bool may_have_supplements(const struct sl_elf *elf)
{
	static const char *const sections[] = { ".gnu_debugaltlink", ".debug_sup", ".debug_addr",
						".zdebug_addr" };
	GElf_Shdr header;

	for (size_t i = 0; i < SL_COUNT(sections); i++)
		if (sl_elf_section(elf, sections[i], &header))
			return true;
	return false;
}

/* False if there was nothing to find, so that looking again costs little and may find more. */
static bool keep_found(struct sl_store *store, struct sl_image *image,
		       const struct sl_kept_image *kept, struct sl_buffer *list)
{
	const struct sl_build_id *key = kept->build_id.size ? &kept->build_id : &kept->file.digest;
	struct sl_build_id digest;
	struct sl_dwarf *dwarf;

	if (image->debug) {
		digest = keep_path(store, image->debug->path, list);
		sl_store_link(store, &kept->file.digest, "debug", &digest);
		sl_store_link(store, &kept->build_id, "debug", &digest);
	}
	if (!may_have_supplements(image->debug ? image->debug : image->elf))
		return image->debug;
	if (sl_image_dwarf(image, &dwarf, NULL) != SL_OK)
		return false;
	SL_VEC_EACH(supplement, &image->supplements) {
		digest = keep_path(store, supplement->path, list);
		sl_store_link(store, key, supplement->role, &digest);
	}
	return true;
}

/* The copy stands where the process sees the original, since debug files may lie beside that. */
static bool load_copy(struct sl_image *image, const char *copy)
{
	const char *root = image->set->sysroot;
	char *path;

	if (sl_image_load(image, NULL) != SL_OK || !image->elf ||
	    asprintf(&path, "%s%s", root ? root : "", image->is.path) < 0)
		return false;
	free(image->elf->path);
	image->elf->path = path;
	image->elf->copy = strdup(copy);
	image->elf->in_memory = !image->elf->copy;
	return sl_image_load_debug(image, NULL) == SL_OK;
}

static void keep_source_list(struct sl_store *store, struct sl_image *image,
			     const struct sl_build_id *digest, struct timespec built)
{
	struct sl_dwarf *dwarf;

	if (!sl_source_list_is_due(digest, built))
		return;
	if (sl_source_list_wants(image))
		sl_image_dwarf(image, &dwarf, NULL);
	sl_source_list_keep(store, image, digest, built);
}

/* The search is the one that reading makes, without the store and the network. */
static void keep_debug_files(struct sl_store *store, const struct sl_mapped_elf *elf,
			     const struct sl_kept_image *kept, pid_t pid)
{
	const char *path = elf->path;
	char root[32], copy[SL_STORE_PATH_MAX], name[PATH_MAX];
	struct sl_images images = { .recording = true,
				    .trusted = true,
				    .inputs.copies = store->copies };
	struct sl_buffer list = { 0 };
	struct sl_build_id digest = kept->file.digest;
	struct sl_image *image =
		sl_images_get(&images, &(struct sl_image_identity){ .path = path });

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	images.sysroot = sl_process_has_own_root(pid) ? root : NULL;
	if (image && sl_store_find(&digest, copy) &&
	    sl_file_map(copy, &image->parts[SL_PART_PROGRAM], NULL) == SL_OK &&
	    sl_images_keep(&images, image->parts[SL_PART_PROGRAM], NULL) == SL_OK &&
	    load_copy(image, copy)) {
		if (keep_found(store, image, kept, &list) && !list.failed) {
			snprintf(name, sizeof(name), "the list of debug files for %.4000s", path);
			if (list.size)
				digest = sl_store_keep_bytes(
					store, name,
					(struct sl_file){ (uint8_t *)list.data, list.size });
			sl_store_link(store, &kept->file.digest, NEEDS, &digest);
		}
		keep_source_list(store, image, &kept->file.digest, elf->info.st_mtim);
	}
	sl_buffer_free(&list);
	sl_images_free(&images);
}

static bool is_as_opened(const struct sl_mapped_elf *elf)
{
	struct stat now;

	return fstat(elf->fd, &now) == 0 && now.st_size == elf->info.st_size &&
	       sl_nanoseconds(now.st_mtim) == sl_nanoseconds(elf->info.st_mtim);
}

struct sl_kept_image sl_keep_image(struct sl_store *store, const struct sl_mapped_elf *elf,
				   pid_t pid)
{
	const uint64_t used_before = store->used_size;
	struct sl_kept_image kept = { elf->build_id,
				      { .size = elf->size, .start = elf->start },
				      .deleted = !elf->info.st_nlink };

	/* A file that will not be kept is worth reading only if nothing else identifies it. */
	if (elf->build_id.size && elf->size > store->limit &&
	    !sl_store_has_room(store, elf->path, elf->size))
		return kept;
	kept.file.digest = sl_store_keep_part(store, elf->path, elf->fd, elf->start, elf->size);
	if (!is_as_opened(elf))
		kept.file.digest = (struct sl_build_id){ 0 };
	kept.file.unread = !kept.file.digest.size;
	if (kept.file.unread || store->used_size == used_before)
		return kept;
	if (!elf->recovered)
		sl_store_link(store, &elf->build_id, "program", &kept.file.digest);
	if (!has_debug_files(&kept.file.digest) ||
	    sl_source_list_is_due(&kept.file.digest, elf->info.st_mtim))
		keep_debug_files(store, elf, &kept, pid);
	return kept;
}
