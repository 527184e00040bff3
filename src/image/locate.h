/* Searching for the files of an image. docs/reading.md lists the places, in order. */
#ifndef SL_IMAGE_LOCATE_H
#define SL_IMAGE_LOCATE_H

#include "image/image.h"

/*
 * Each uses the part that the capture supplied, if any. They fail only for want of memory
 * or descriptors.
 */

/* Sets .elf, or .problem. */
enum sl_status sl_locate_program(struct sl_image *image, struct sl_error *err);
/* Sets the program part, or .problem. */
enum sl_status sl_locate_dump(struct sl_image *image, struct sl_error *err);
/* Sets .debug, if .elf has a separate debug file. */
enum sl_status sl_locate_debug(struct sl_image *image, struct sl_error *err);
/* These set the names part, if it is to be had. */
enum sl_status sl_locate_jit_map(struct sl_image *image, struct sl_error *err);
enum sl_status sl_locate_kallsyms(struct sl_image *image, struct sl_error *err);
/* A struct sl_dwarf_finder for the image @context. It adds to .supplements. */
void sl_locate_supplement(void *context, struct sl_dwarf_supplement *wanted);

/* What a capture says of a JIT's map or jitdump file. All zeroes says nothing. */
struct sl_jit_file {
	struct sl_build_id digest; /* Of its first .size bytes, which the recorder kept. */
	uint64_t size;
	char *path; /* Of a jitdump file, as it was mapped. */
};

/* Sets the names part to the map and the program part to the jitdump file, if they are to be had.
 */
enum sl_status sl_locate_jit_files(struct sl_image *image, const struct sl_jit_file *map,
				   const struct sl_jit_file *dump, struct sl_error *err);

SL_PRINTF(3, 4)
enum sl_status sl_image_set_problem(struct sl_image *image, struct sl_error *err,
				    const char *format, ...);

#endif
