/* Searching for the files of an image. docs/reading.md lists the places, in order. */
#ifndef SL_IMAGE_LOCATE_H
#define SL_IMAGE_LOCATE_H

#include "image/image.h"

/* Each uses the part that the capture supplied, if any. Only a shortage makes them fail. */

/* Sets .elf, or .problem. */
enum sl_status sl_locate_program(struct sl_image *image, struct sl_error *err);
/* Sets the program part, or .problem. */
enum sl_status sl_locate_dump(struct sl_image *image, struct sl_error *err);
/* Sets .debug, if .elf has a separate debug file. */
enum sl_status sl_locate_debug(struct sl_image *image, struct sl_error *err);
/* These set the names part, if it is to be had. */
enum sl_status sl_locate_jit_map(struct sl_image *image, struct sl_error *err);
enum sl_status sl_locate_kallsyms(struct sl_image *image, struct sl_error *err);

SL_PRINTF(3, 4)
enum sl_status sl_image_set_problem(struct sl_image *image, struct sl_error *err,
				    const char *format, ...);

#endif
