/*
 * Images: the programs, libraries and other bodies of code that captures name.
 *
 * A capture's reader adds each image to a set, by its path and build ID, and records in system.h
 * which process mapped it when. Nothing is opened until the image's code or symbols are wanted.
 * Then load.c has locate.c search for a file with that build ID, and reads it with elf/ and dwarf/,
 * which know only files. An image that is not found is no failure: it keeps the reason, for the
 * report. Use a set from one thread at a time.
 */
#ifndef SL_IMAGE_IMAGE_H
#define SL_IMAGE_IMAGE_H

#include "base/inputs.h"
#include "image/dwarf/dwarf.h"
#include "image/symbols.h"

/* A place in an image is an offset. What it counts from depends on the kind. */
enum sl_image_kind {
	SL_IMAGE_FILE,	    /* The start of an ELF file, or of the vDSO. */
	SL_IMAGE_DUMP,	    /* The start of a file of raw memory. */
	SL_IMAGE_ANONYMOUS, /* Address 0, and see SL_GENERATION. The code has no file. */
	SL_IMAGE_KERNEL,    /* The anchor symbol, so that it is the same for any randomised base. */
	SL_IMAGE_MODULE,    /* The start of a kernel module's code. */
};

#define SL_KERNEL_NAME "[kernel.kallsyms]"

/* Generated code that takes the place of other code has its offset raised by this, each time. */
#define SL_GENERATION	   (UINT64_C(1) << 52)
#define SL_LAST_GENERATION 4094U /* The kernel's addresses come next. */

static inline uint64_t sl_generation_of(uint64_t offset)
{
	return offset / SL_GENERATION <= SL_LAST_GENERATION ? offset / SL_GENERATION : 0;
}

/* The files that an image can be made of. */
enum sl_image_part {
	SL_PART_PROGRAM, /* ELF, a dump of memory, or a jitdump file. */
	SL_PART_DEBUG,	 /* Separate debug information. */
	SL_PART_KCORE,	 /* The running kernel's code. */
	SL_PART_NAMES,	 /* kallsyms, or a JIT map. */
	SL_IMAGE_PARTS
};

/* Where a part was found, which decides what may be done with it: see reach.h. */
enum sl_part_place {
	SL_PLACE_CAPTURE,   /* It came with the capture. */
	SL_PLACE_NAMED,	    /* In a folder or file that the user named. */
	SL_PLACE_ELSEWHERE, /* Anywhere else on this machine. */
};

/* What our own recorder found behind a mapping. All zeroes says nothing. */
struct sl_recorded_file {
	struct sl_build_id digest; /* Its name in the store. For a kernel, that of its kallsyms. */
	uint64_t size;
	uint64_t start; /* In the file at the path, which is then an archive. */
	bool unread;	/* It was gone or changed by then, so the path holds something else. */
};

/* What a capture says about an image. */
struct sl_image_identity {
	enum sl_image_kind kind;
	const char *path;
	struct sl_build_id build_id; /* Of a file that has none, its digest if that is known. */
	struct sl_recorded_file file;
	uint64_t base;	    /* Kernel and module: the address of offset 0. */
	const char *anchor; /* Kernel: the symbol at that address, or NULL if it is not known. */
	struct sl_image *kernel; /* Module. */
	int32_t pid;		 /* Anonymous. */
	uint64_t capture;	 /* Anonymous: keeps apart two captures' processes of one ID. */
	uint64_t checksum;	 /* From a stored profile: see sl_image_take_checksum(). */
	uint64_t code_sum;	 /* From a stored profile: see sl_image_code_sum(). */
};

/* An identity as a key. Within a set, equal paths are at one address. */
struct sl_image_key {
	uint64_t path, base, capture, checksum, code_sum;
	int32_t pid;
	uint32_t kind;
	uint8_t build_id[SL_BUILD_ID_MAX], digest[SL_BUILD_ID_MAX];
	uint64_t unread; /* A whole word, to leave no padding. */
};

struct sl_image_key sl_image_key(const struct sl_image_identity *identity);

/* Bytes that lie together in an image. */
struct sl_extent {
	uint64_t offset, size;
	const uint8_t *bytes;
};

/* Where a bare capture had a part of an image. */
struct sl_placed_part {
	uint64_t address, offset, size;
};

/* See saved.h. */
struct sl_saved {
	sl_symbol_list functions;
	SL_VEC(struct sl_extent) code;
	struct sl_map known_functions, known_code; /* Their keys hold the names and the bytes. */
	SL_VEC(struct sl_symbols) earlier_tables;
};

/* A .dwo, .dwp or dwz file that an image's debug information was found to go on in. */
struct sl_image_supplement {
	char role[SL_ROLE_SIZE];
	struct sl_file bytes;
	char *path; /* NULL if it came with the capture. */
};

struct sl_image {
	struct sl_image_identity is;
	const char *name; /* The last part of the path. */
	uint32_t index;	  /* In its set. */
	uint16_t machine; /* EM_*. If it is set, a file for another machine is refused. */
	/* A capture may supply parts, and symbols for when no file is found. */
	struct sl_file parts[SL_IMAGE_PARTS];
	struct sl_symbols recorded_symbols;
	SL_VEC(struct sl_placed_part) placed; /* See bare_names.h. */
	char *release;			      /* Of a kernel, as from uname -r; or NULL. */
	struct sl_map supplied; /* Supplements, by role: an index of .supplied_files. */
	SL_VEC(struct sl_file) supplied_files;
	struct sl_saved saved;
	bool jit_files_sought; /* What they list is then in .saved. */
	bool has_placed_code;  /* See jit/placement.h. A new mapping of it hides none of that. */
	uint64_t checksum;     /* 0 if it is not known, or not needed. */
	enum sl_part_place places[SL_IMAGE_PARTS];
	bool sealed; /* This user's own recorder named it. */
	bool from_other_host;

	/* The rest is for sl_image_load() and sl_image_load_symbols() to fill in. */
	struct sl_elf *elf, *debug; /* Either may be NULL. */
	SL_VEC(struct sl_extent) code;
	char *problem;		 /* Why it has no code, and the way out; or NULL. */
	bool wrong_build;	 /* The file that ran has been rebuilt, cut short or lost since. */
	bool withheld;		 /* It has no code, since a file that is here is out of reach. */
	uint64_t anchor_address; /* Kernel: where offset 0 was linked. */
	struct sl_symbols symbols;

	struct sl_dwarf *dwarf; /* See sl_image_dwarf(). */
	SL_VEC(struct sl_image_supplement) supplements;
	char *debug_problem; /* Why a debug file that was there could not be used; or NULL. */
	const struct sl_image *lender; /* See sl_image_borrow(). */

	bool loaded, symbols_loaded, debug_loaded, dwarf_tried;
	struct sl_images *set;
};

/* The ELF file in which the image's offsets count, or NULL. */
static inline const struct sl_elf *sl_image_file(const struct sl_image *image)
{
	return image->is.kind == SL_IMAGE_FILE ? image->elf : NULL;
}

struct sl_known_file {
	char *path;
	struct sl_build_id build_id;
};

/* Set .sysroot, if there is one, and leave the rest zero. Several captures can share a set. */
struct sl_images {
	const char *sysroot;
	const char *vmlinux; /* For these two, see sl_kernel_name_files(). */
	struct sl_file kallsyms;
	bool trusted, exporting; /* These may be set too: see reach.h. */
	bool recording; /* Its files are to be kept: the store and debuginfod are not searched. */
	/* A file that the user named, whose debug information comes first for that build. */
	const char *named_file;
	struct sl_build_id named_build;
	SL_VEC(struct sl_image *) all;
	struct sl_inputs inputs; /* Of the images, their sources and the captures. */
	struct sl_error withheld_code, withheld_source; /* The first of each, as a warning. */

	struct sl_map paths; /* Its keys are the one copy of each path. */
	struct sl_map by_key;
	SL_VEC(struct sl_file) files;
	SL_VEC(struct sl_known_file) in_sysroot;
	bool sysroot_listed;
	struct sl_image *linked_kernel;
	struct sl_error failure;
};

/* NULL if the set has no such image. */
struct sl_image *sl_images_find(const struct sl_images *images,
				const struct sl_image_identity *identity);
/* Finds the image, or adds it. @identity is copied. NULL when memory runs out. */
struct sl_image *sl_images_get(struct sl_images *images, const struct sl_image_identity *identity);
/* The kernel that no capture names: its offsets are addresses. It is not among .all. */
struct sl_image *sl_images_linked_kernel(struct sl_images *images);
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

/*
 * Sets .checksum, which tells builds apart where there is no build ID: that of the file, or of the
 * names and bytes of generated code.
 */
enum sl_status sl_image_take_checksum(struct sl_image *image, struct sl_error *err);
/* Tells builds apart that share a build ID, for a loaded image. 0 if it is not known. */
uint64_t sl_image_code_sum(const struct sl_image *image);

/* Has an image that was not found use the file of @copy, a loaded image of the same build. */
enum sl_status sl_image_borrow(struct sl_image *image, const struct sl_image *copy,
			       struct sl_error *err);

/* Whether it has no symbols for want of a file that somebody could supply. Load them first. */
bool sl_image_lacks_names(const struct sl_image *image);

/* The loaded code around @offset, or NULL. */
const struct sl_extent *sl_image_code(const struct sl_image *image, uint64_t offset);
/* The address that a loaded image's ELF file and debug information know @offset by. */
bool sl_image_link_address(const struct sl_image *image, uint64_t offset, uint64_t *address);
/* The address to show for @offset: as linked, or failing that as it ran. @image may be NULL. */
uint64_t sl_shown_address(const struct sl_image *image, uint64_t offset);
/* An order that does not depend on how captures were read. */
int sl_image_compare(const struct sl_image *a, const struct sl_image *b);

static inline bool sl_is_kernel_image(const struct sl_image *image)
{
	return image->is.kind == SL_IMAGE_KERNEL || image->is.kind == SL_IMAGE_MODULE;
}

#endif
