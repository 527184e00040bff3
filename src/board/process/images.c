#include "board/process/images.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/copy.h"
#include "board/process/allocators.h"
#include "image/jit/jitdump.h"
#include "image/parts.h"
#include "image/store/process.h"

static void free_image(struct sl_guest_image *image)
{
	sl_symbols_free(&image->symbols);
	sl_elf_close(image->elf);
	sl_file_unmap(&image->bytes);
	free(image);
}

enum sl_status sl_guest_images_check(const struct sl_guest_images *images, struct sl_error *err)
{
	SL_VEC_EACH(image, &images->all)
		SL_TRY(sl_pass_shortage(&(*image)->shortage, err));
	return SL_OK;
}

void sl_guest_images_free(struct sl_guest_images *images)
{
	SL_VEC_EACH(image, &images->all)
		free_image(*image);
	sl_vec_free(&images->all);
	SL_MAP_EACH(entry, &images->jit_files)
		close((int)entry->value - 1);
	sl_map_free(&images->jit_files);
}

struct sl_guest_image *sl_guest_images_at(const struct sl_guest_images *images, uint64_t number)
{
	return number - 1 < images->all.count ? images->all.items[number - 1] : NULL;
}

static bool is_same(const struct sl_guest_image *image, const struct sl_mapped_elf *elf,
		    const struct sl_kept_image *kept)
{
	const struct stat *a = &image->identity, *b = &elf->info;

	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec &&
	       image->kept.file.start == elf->start &&
	       sl_build_id_equal(&image->kept.build_id, &elf->build_id) &&
	       sl_build_id_equal(&image->kept.file.digest, &kept->file.digest);
}

/* The guest runs ahead of the board, and may write over the original. So the copy comes first. */
static enum sl_status read_image(struct sl_guest_image *image, const struct sl_mapped_elf *elf,
				 struct sl_error *err)
{
	char path[SL_STORE_PATH_MAX];
	uint64_t start = 0;
	bool has_holes;

	if (!sl_store_find(&image->kept.file.digest, path) ||
	    sl_file_map(path, &image->bytes, NULL) != SL_OK || image->bytes.size != elf->size) {
		sl_file_unmap(&image->bytes);
		if (sl_copy_map(elf->fd, elf->path, NULL, &image->bytes, &has_holes, NULL) == SL_OK)
			start = elf->start;
		else
			SL_TRY(sl_copy_to_memory(elf->fd, elf->path, elf->start, elf->size,
						 &image->bytes, err));
	}
	if (!sl_fits(start, elf->size, image->bytes.size))
		return sl_fail(err, SL_E_FORMAT, SL_WAS_SHORTENED, elf->path);
	return sl_elf_from_memory(elf->path, image->bytes.data + start, elf->size, &image->elf,
				  err);
}

static enum sl_status add_image(struct sl_guest_images *images, const struct sl_mapped_elf *elf,
				const struct sl_kept_image *kept, uint32_t *number,
				struct sl_error *err)
{
	struct sl_guest_image *image = sl_vec_reserve(&images->all, images->all.count + 1)
					       ? calloc(1, sizeof(*image))
					       : NULL;
	struct sl_error why;

	if (!image)
		return sl_fail_memory(err);
	image->identity = elf->info;
	image->kept = *kept;
	if (read_image(image, elf, &why) != SL_OK) {
		free_image(image);
		return sl_pass_shortage(&why, err);
	}
	images->all.items[images->all.count++] = image;
	*number = (uint32_t)images->all.count;
	image->file = (struct sl_mapped_file){ image->elf->path,
					       { elf->info.st_dev, elf->info.st_ino },
					       image->elf->build_id.bytes,
					       image->elf->build_id.size,
					       *number };
	return SL_OK;
}

/* Closes @elf. */
static enum sl_status take(struct sl_guest_images *images, const struct sl_mapped_elf *elf,
			   pid_t tid, uint32_t *number, struct sl_error *err)
{
	struct sl_kept_image kept = { elf->build_id, .file.start = elf->start };
	enum sl_status status = SL_OK;

	if (images->store)
		kept = sl_keep_image(images->store, elf, tid);
	for (size_t i = images->all.count; i > 0 && !*number; i--)
		if (is_same(images->all.items[i - 1], elf, &kept))
			*number = (uint32_t)i;
	if (!*number && kept.file.unread)
		sl_warn(images->store->log,
			"%s could not be read as it was mapped, so its code has no names; record again",
			elf->path);
	else if (!*number)
		status = add_image(images, elf, &kept, number, err);
	close(elf->fd);
	return status;
}

/* A file that was taken as it was mapped, and can no longer be opened. */
static uint32_t find_gone(const struct sl_guest_images *images,
			  const struct sl_process_mapping *mapping)
{
	for (size_t i = images->all.count; i > 0; i--) {
		const struct sl_guest_image *image = images->all.items[i - 1];
		const size_t length = strlen(image->file.path);

		if (image->identity.st_ino == mapping->inode &&
		    (image->identity.st_dev == mapping->device ||
		     strncmp(image->file.path, mapping->path, length) == 0) &&
		    mapping->offset - image->kept.file.start < image->elf->size)
			return (uint32_t)i;
	}
	return 0;
}

static uint64_t jit_key(pid_t pid, enum sl_jit_file_kind kind)
{
	return (uint64_t)(uint32_t)pid * SL_JIT_FILE_KINDS + kind;
}

int sl_guest_images_take_jit_file(struct sl_guest_images *images, pid_t pid,
				  enum sl_jit_file_kind kind)
{
	const struct sl_map_entry *entry = sl_map_find(&images->jit_files, jit_key(pid, kind));
	const int fd = entry ? (int)entry->value - 1 : -1;

	sl_map_remove(&images->jit_files, jit_key(pid, kind));
	return fd;
}

/* Takes over @fd, which may be -1. The guest may delete the file before the board gets that far. */
static enum sl_status hold_jit_file(struct sl_guest_images *images, pid_t pid,
				    enum sl_jit_file_kind kind, int fd, struct sl_error *err)
{
	struct sl_map_entry *entry;

	if (fd < 0)
		return SL_OK;
	entry = sl_map_insert(&images->jit_files, jit_key(pid, kind));
	if (!entry) {
		close(fd);
		return sl_fail_memory(err);
	}
	if (entry->value)
		close((int)entry->value - 1);
	entry->value = (uint64_t)fd + 1;
	return SL_OK;
}

/* A JIT maps this file only to show it to perf. No code runs there, so it gets no record. */
static enum sl_status hold_if_jitdump(struct sl_guest_images *images, pid_t tid, const char *link,
				      struct sl_error *err)
{
	char path[PATH_MAX] = "";
	int fd;

	if (!images->store || readlink(link, path, sizeof(path) - 1) < 0 ||
	    !sl_is_jitdump_name(path) || sl_file_open(link, &fd, NULL) != SL_OK)
		return SL_OK;
	return hold_jit_file(images, sl_process_inner_pid(tid), SL_JIT_DUMP, fd, err);
}

static enum sl_status hold_jit_map(struct sl_guest_images *images, pid_t tid, struct sl_error *err)
{
	const pid_t pid = sl_process_inner_pid(tid);

	return hold_jit_file(images, pid, SL_JIT_MAP, sl_jit_open_map(-1, pid), err);
}

static enum sl_status answer_mapping(struct sl_guest_images *images,
				     struct sl_feed_file_request *request, struct sl_error *err)
{
	struct sl_process_mapping mapping, original;
	struct sl_mapped_elf elf, moved;
	enum sl_mapped_result result;

	request->line[sizeof(request->line) - 1] = '\0';
	if (!sl_process_mapping_parse(request->tid, request->line, &mapping))
		return SL_OK;
	result = sl_mapped_elf_open(&mapping, &elf);
	if (result == SL_MAPPED_FAILED)
		return sl_fail(err, SL_E_SYSTEM,
			       "cannot examine %s, which the program has mapped; try again",
			       mapping.path);
	original = mapping;
	if (!(result == SL_MAPPED_ELF && elf.whole) &&
	    sl_mapped_elf_open_moved(&original, &moved)) {
		if (request->address - original.start < original.end - original.start) {
			if (result == SL_MAPPED_ELF)
				close(elf.fd);
			SL_TRY(take(images, &moved, request->tid, &request->file, err));
			request->start = original.start;
			request->end = original.end;
			request->offset = original.offset;
			return SL_OK;
		}
		close(moved.fd);
	}
	if (result != SL_MAPPED_ELF && images->store)
		SL_TRY(hold_jit_map(images, request->tid, err));
	if (result == SL_MAPPED_GONE)
		request->file = find_gone(images, &mapping);
	return result == SL_MAPPED_ELF ? take(images, &elf, request->tid, &request->file, err)
				       : SL_OK;
}

static void add_allocators(const struct sl_guest_images *images,
			   struct sl_feed_file_request *request)
{
	const struct sl_guest_image *image = sl_guest_images_at(images, request->file);

	if (images->finds_allocators && image &&
	    sl_guest_image_with_symbols(&(struct sl_task_mapping){ .file = &image->file }))
		sl_find_allocators(&image->symbols, request->offset - image->kept.file.start,
				   request);
}

enum sl_status sl_guest_images_answer(void *context, struct sl_feed_file_request *request,
				      struct sl_error *err)
{
	struct sl_guest_images *images = context;
	struct sl_mapped_elf elf;
	char link[48];

	request->file = request->allocator_count = 0;
	if (images->finder.subreaper)
		request->tid = sl_namespace_find(&images->finder, request->tid);
	if (request->fd < 0) {
		SL_TRY(answer_mapping(images, request, err));
		add_allocators(images, request);
		return SL_OK;
	}
	snprintf(link, sizeof(link), "/proc/%d/fd/%d", request->tid, request->fd);
	if (!sl_mapped_elf_open_path(link, request->offset, &elf))
		return hold_if_jitdump(images, request->tid, link, err);
	if (elf.whole)
		return take(images, &elf, request->tid, &request->file, err);
	close(elf.fd);
	return SL_OK;
}

static enum sl_status load_symbols(struct sl_guest_image *image, struct sl_error *err)
{
	SL_TRY(sl_symbols_load(&image->symbols, image->elf, NULL, err));
	return sl_symbols_find_parts(&image->symbols, image->elf) ? SL_OK : sl_fail_memory(err);
}

const struct sl_guest_image *sl_guest_image_with_symbols(const struct sl_task_mapping *mapping)
{
	struct sl_guest_image *image = sl_guest_image_of(mapping);
	struct sl_error why;

	if (!image)
		return NULL;
	if (!image->symbols_tried && load_symbols(image, &why) != SL_OK) {
		sl_pass_shortage(&why, &image->shortage);
		sl_symbols_free(&image->symbols);
	}
	image->symbols_tried = true;
	return image;
}
