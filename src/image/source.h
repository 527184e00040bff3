/* From a place in an image to its source lines, and to their text. */
#ifndef SL_IMAGE_SOURCE_H
#define SL_IMAGE_SOURCE_H

#include "image/dwarf/dwarf.h"
#include "image/image.h"

/* Opens the image's debug information, once; the image owns it. */
enum sl_status sl_image_dwarf(struct sl_image *image, struct sl_dwarf **dwarf,
			      struct sl_error *err);
/* As sl_dwarf_frames(). @image may be NULL. */
size_t sl_image_frames(struct sl_image *image, uint64_t offset,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH]);

/* The source files that have been read. Set .folder if there is one, and leave the rest zero. */
struct sl_sources {
	const char *folder;	  /* Tried first, with ever shorter ends of each recorded path. */
	const struct sl_log *log; /* If set, it hears of each file that is stale. */
	bool incidental; /* No text was asked for, so a file that is out of reach is no loss. */
	struct sl_map files;
	struct sl_error shortage; /* If that is why a file or a line was missing. */
};

/* Appends the text of a line, with its tabs expanded. False if there is none, or it is stale. */
bool sl_source_text(struct sl_sources *sources, const struct sl_image *image, const char *path,
		    uint32_t line, struct sl_buffer *text);
/* Why the file must not be set beside the counts of @image, and the way out; or NULL. */
const char *sl_source_stale(struct sl_sources *sources, const struct sl_image *image,
			    const char *path);
void sl_sources_free(struct sl_sources *sources);

#endif
