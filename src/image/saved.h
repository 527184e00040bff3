/*
 * What stands in for an image's file: the functions that a stored profile names, and the code that
 * was generated at run time. Several captures may add to one image, in any order.
 */
#ifndef SL_IMAGE_SAVED_H
#define SL_IMAGE_SAVED_H

#include "image/image.h"

/* These two copy what they are given, and ignore a repeat. False when memory runs out. */
bool sl_image_save_function(struct sl_image *image, struct sl_symbol function);
/* Pieces overlap where code was rewritten. */
bool sl_image_save_code(struct sl_image *image, struct sl_extent piece);
/* Gives @image what is saved of @copy, which is the same build. */
bool sl_image_save_all_of(struct sl_image *image, const struct sl_image *copy);

enum sl_byte_origin {
	SL_BYTE_UNKNOWN,
	SL_BYTE_INHERITED, /* An earlier generation had it, so it holds only if it is seen to run.
			    */
	SL_BYTE_SAVED,
};

/* A function's generated code, pieced together. The buffers are all as long as it is. */
struct sl_saved_code {
	struct sl_buffer bytes;
	struct sl_buffer others;  /* Differ from those where the code was rewritten. */
	struct sl_buffer origins; /* enum sl_byte_origin */
};

/* Whether any code of @function is saved, or may be inherited. */
bool sl_image_has_saved_code(const struct sl_image *image, const struct sl_symbol *function);
/* Fills an empty @code, which is to be freed either way. */
bool sl_image_saved_code(struct sl_image *image, uint64_t offset, size_t size,
			 struct sl_saved_code *code);
void sl_saved_code_free(struct sl_saved_code *code);

/* For load.c: adds the saved functions to those that the image's own files gave. */
bool sl_image_use_saved_functions(struct sl_image *image);
/* Sorts .saved.code by offset, size and bytes. */
void sl_image_sort_saved_code(struct sl_image *image);
void sl_saved_free(struct sl_saved *saved);

#endif
