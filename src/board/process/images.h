/* The ELF files that guests have run code from. Each is opened once for all processes. */
#ifndef SL_BOARD_PROCESS_IMAGES_H
#define SL_BOARD_PROCESS_IMAGES_H

#include <sys/stat.h>

#include "arch/feed.h"
#include "arch/mapping.h"
#include "board/process/namespace.h"
#include "image/jit/files.h"
#include "image/keep.h"

struct sl_guest_image {
	struct sl_mapped_file file;
	struct stat identity;
	struct sl_kept_image kept;
	struct sl_file bytes; /* The stored copy, or else a private one. */
	struct sl_elf *elf;
	struct sl_symbols symbols;
	bool symbols_tried;
	/* Set if a lack of memory or descriptors kept the symbols from loading. */
	struct sl_error shortage;
};

struct sl_guest_images {
	struct sl_namespace_finder
		finder; /* All zeroes unless the program is in a PID namespace. */
	SL_VEC(struct sl_guest_image *) all;
	struct sl_map jit_files; /* By process and kind: a descriptor, plus one. Only if there is a
				    store. */
	struct sl_store *store;	 /* Where each is kept as it is opened; may be NULL. */
	bool finds_allocators;
};

/* Opens the file that a plugin asks about. Code that is in no ELF file is saved, as a JIT's is. */
enum sl_status sl_guest_images_answer(void *context, struct sl_feed_file_request *request,
				      struct sl_error *err);
/* By the number in such an answer; NULL if there is none. */
struct sl_guest_image *sl_guest_images_at(const struct sl_guest_images *images, uint64_t number);
/* Hands over a descriptor of that file of process @pid, if one was opened; or gives -1. */
int sl_guest_images_take_jit_file(struct sl_guest_images *images, pid_t pid,
				  enum sl_jit_file_kind kind);
/* Fails if any image has had a shortage. */
enum sl_status sl_guest_images_check(const struct sl_guest_images *images, struct sl_error *err);
void sl_guest_images_free(struct sl_guest_images *images);

/* The rest is for mappings whose files are these images'. */

/* NULL if the mapping is anonymous. */
static inline struct sl_guest_image *sl_guest_image_of(const struct sl_task_mapping *mapping)
{
	return mapping->file ? SL_CONTAINER_OF(mapping->file, struct sl_guest_image, file) : NULL;
}

/* Where @address is in the mapping's ELF file, which may lie inside an archive. */
static inline uint64_t sl_guest_offset(const struct sl_task_mapping *mapping, uint64_t address)
{
	const struct sl_guest_image *image = sl_guest_image_of(mapping);

	return sl_task_mapping_offset(mapping, address) - (image ? image->kept.file.start : 0);
}

/* Loads the image's symbols the first time. NULL if the mapping has no image. */
const struct sl_guest_image *sl_guest_image_with_symbols(const struct sl_task_mapping *mapping);

#endif
