/* Names for a bare capture's memory, such as a kernel's, which only its addresses identify. */
#ifndef SL_IMAGE_BARE_NAMES_H
#define SL_IMAGE_BARE_NAMES_H

#include "image/image.h"

/* Notes where a part of @image lay. False when memory runs out. */
bool sl_bare_names_note(struct sl_image *image, struct sl_placed_part part);
/* Gives it those of @all that lay in it. Their offsets are addresses. */
enum sl_status sl_bare_names_take(struct sl_image *image, const struct sl_symbols *all,
				  struct sl_error *err);

#endif
