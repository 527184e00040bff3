/*
 * Images: the programs, libraries and other bodies of code that captures name. Each is looked for
 * only when its code or symbols are first wanted. Use a set from one thread at a time.
 */
#ifndef SL_IMAGE_IMAGE_H
#define SL_IMAGE_IMAGE_H

#include "base/file.h"
#include "base/map.h"
#include "image/dwarf.h"
#include "image/symbols.h"

/* A place in an image is an offset. What it counts from depends on the kind. */
enum sl_image_kind {
	SL_IMAGE_FILE,	    /* The start of an ELF file, or of the vDSO. */
	SL_IMAGE_DUMP,	    /* The start of a file of raw memory. */
	SL_IMAGE_ANONYMOUS, /* Address 0. The code has no file; a JIT map may name it. */
	SL_IMAGE_KERNEL,    /* The anchor symbol, so that it is the same for any randomised base. */
	SL_IMAGE_MODULE,    /* The start of a kernel module's code. */
};

/* The files that an image can be made of. */
enum sl_image_part {
	SL_PART_PROGRAM, /* ELF, or a dump. */
	SL_PART_DEBUG,	 /* Separate debug information. */
	SL_PART_KCORE,	 /* The running kernel's code. */
	SL_PART_NAMES,	 /* kallsyms, or a JIT map. */
	SL_IMAGE_PARTS
};

/* What a capture says about an image. */
struct sl_image_identity {
	enum sl_image_kind kind;
	const char *path;
	struct sl_build_id build_id;
	uint64_t base;	    /* Kernel and module: the address of offset 0. */
	const char *anchor; /* Kernel: the symbol at that address, or NULL if it is not known. */
	struct sl_image *kernel; /* Module. */
	int32_t pid;		 /* Anonymous. */
};

/* Bytes that lie together in an image. */
struct sl_extent {
	uint64_t offset, size;
	const uint8_t *bytes;
};

struct sl_image {
	struct sl_image_identity is;
	const char *name; /* The last part of the path. */
	uint32_t index;	  /* In its set. */
	uint16_t machine; /* EM_*. If it is set, a file for another machine is refused. */
	/* A capture may supply parts, and symbols for when no file is found. */
	struct sl_file parts[SL_IMAGE_PARTS];
	struct sl_symbols recorded_symbols;

	/* The rest is for sl_image_load() and sl_image_load_symbols() to fill in. */
	struct sl_elf *elf, *debug; /* Either may be NULL. */
	SL_VEC(struct sl_extent) code;
	char *problem;		 /* Why it has no code, and the way out; or NULL. */
	bool wrong_build;	 /* The problem is that the file that was found is another build. */
	uint64_t anchor_address; /* Kernel: where offset 0 was linked. */
	struct sl_symbols symbols;

	struct sl_dwarf *dwarf; /* See sl_image_dwarf(). */

	bool loaded, symbols_loaded, debug_loaded, dwarf_tried;
	struct sl_images *set;
	struct sl_image *same_hash;
};

struct sl_known_file {
	char *path;
	struct sl_build_id build_id;
};

/* Set .sysroot, if there is one, and leave the rest zero. Several captures can share a set. */
struct sl_images {
	const char *sysroot;
	SL_VEC(struct sl_image *) all;

	struct sl_map by_hash;
	SL_VEC(struct sl_file) files;
	SL_VEC(struct sl_known_file) in_sysroot;
	bool sysroot_listed;
	struct sl_error failure;
};

/* NULL if the set has no such image. */
struct sl_image *sl_images_find(const struct sl_images *images,
				const struct sl_image_identity *identity);
/* Finds the image, or adds it. @identity is copied. NULL when memory runs out. */
struct sl_image *sl_images_get(struct sl_images *images, const struct sl_image_identity *identity);
/* Takes over a mapped file, which parts may then point into. On failure it is unmapped. */
enum sl_status sl_images_keep(struct sl_images *images, struct sl_file file, struct sl_error *err);
/* Maps a file, unpacked if need be, for as long as the set lives. */
enum sl_status sl_images_map(struct sl_images *images, const char *path, struct sl_file *file,
			     struct sl_error *err);
/* Fails if any loading has, also where that could not be said, as in sl_image_frames(). */
enum sl_status sl_images_check(const struct sl_images *images, struct sl_error *err);
void sl_images_free(struct sl_images *images);

/*
 * These look for the image's code; for that and its separate debug file; for those and its symbols.
 * Not finding them is no failure: see .problem. Each does its work only once. After a
 * failure, they all fail for every image of the set.
 */
enum sl_status sl_image_load(struct sl_image *image, struct sl_error *err);
enum sl_status sl_image_load_debug(struct sl_image *image, struct sl_error *err);
enum sl_status sl_image_load_symbols(struct sl_image *image, struct sl_error *err);

/* Has an image that was not found use the file of @copy, a loaded image of the same build. */
enum sl_status sl_image_borrow(struct sl_image *image, const struct sl_image *copy,
			       struct sl_error *err);

/* The loaded code around @offset, or NULL. */
const struct sl_extent *sl_image_code(const struct sl_image *image, uint64_t offset);
/* The address that a loaded image's ELF file and debug information know @offset by. */
bool sl_image_link_address(const struct sl_image *image, uint64_t offset, uint64_t *address);
/* An order that does not depend on how captures were read. */
int sl_image_compare(const struct sl_image *a, const struct sl_image *b);

#endif
