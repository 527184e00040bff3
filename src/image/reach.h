/*
 * Which of this machine's files a capture may reach. Anyone can write a path into a capture or into
 * DWARF, and an export is made to be passed on.
 *
 * An image is the user's own if it is sealed (capture/seal.h) or the set is .trusted. Then its
 * paths are followed. Any other image reaches what its capture carries, and the folders that the
 * user named. It may still be decoded from a file elsewhere, but in an export only from one whose
 * build the capture identifies, and no export copies from there.
 */
#ifndef SL_IMAGE_REACH_H
#define SL_IMAGE_REACH_H

#include "image/image.h"

/* The place of a file that a search has come to. */
enum sl_part_place sl_reach_place(const struct sl_image *image, const char *path);

/* Each of these notes a refusal in the set, for sl_reach_warn(). */

/* Whether @image may use the file at @path. It is @identified if it will be checked by content. */
bool sl_reach_may_read(const struct sl_image *image, const char *path, bool identified);
/* Whether it may use a file in the store that is found by its ID, and not by its contents. */
bool sl_reach_may_search_store(const struct sl_image *image);
/* Whether the bytes of a part, or their disassembly, may be written out. */
bool sl_reach_may_copy(const struct sl_image *image, enum sl_image_part part);
bool sl_reach_may_copy_supplement(const struct sl_image *image,
				  const struct sl_image_supplement *supplement);

/*
 * Whether to show the file at @path, which the image's DWARF led to. @folder may be NULL. If a file
 * that is there is refused, *@withheld says so; whether that is worth a warning is for the caller.
 */
bool sl_reach_may_show(const struct sl_image *image, const char *path, const char *folder,
		       struct sl_error *withheld);

/* Says what was left out, and how to get it. */
void sl_reach_warn(const struct sl_images *images, const struct sl_log *log);

#define SL_OR_TRUST "or add --trust if the capture is yours"

#endif
