/*
 * Whether a source file still says what it said when an image was built.
 *
 * A checksum settles that, and clang's DWARF 5 has one. GCC's has none. There the text must fit the
 * debug information, and have a digest that the recorder noted (source_list.h). Failing that, the
 * file must be no newer than the build.
 */
#ifndef SL_IMAGE_SOURCE_AGE_H
#define SL_IMAGE_SOURCE_AGE_H

#include <time.h>

#include "image/image.h"

struct sl_source_file {
	struct sl_file file;
	SL_VEC(uint32_t) starts; /* Of its lines. */
	struct timespec modified;
};

enum sl_source_age {
	SL_SOURCE_SAME,
	SL_SOURCE_CHANGED,
	SL_SOURCE_NEWER, /* It was written after the build, and may or may not say the same. */
};

/* @path is the name that the debug information has given for some code of @image. */
enum sl_source_age sl_source_age(const struct sl_image *image, const char *path,
				 const struct sl_source_file *source);

#endif
