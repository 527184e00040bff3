/*
 * What a build's source files said, for compilers that give no checksums.
 *
 * A file that is no newer than its program is taken to be what was compiled. The recorder notes the
 * digests of such files in the store, once for each build. After that their times do not matter: an
 * edit is always seen, and a checkout or a copy of the same text is still good. No text is kept.
 */
#ifndef SL_IMAGE_SOURCE_LIST_H
#define SL_IMAGE_SOURCE_LIST_H

#include "image/image.h"
#include "image/store/store.h"

/* Whether the store has yet to look at the file with @digest, as it was @built at that time. */
bool sl_source_list_is_due(const struct sl_build_id *digest, struct timespec built);
/* Whether the debug information of @image is worth opening for this. */
bool sl_source_list_wants(const struct sl_image *image);
/* @image is that file, with its .dwarf open if it is wanted. A failure costs only the list. */
void sl_source_list_keep(struct sl_store *store, const struct sl_image *image,
			 const struct sl_build_id *digest, struct timespec built);
/* False if the store has no digest of @path for that build. Otherwise sets *@same. */
bool sl_source_list_compare(const struct sl_build_id *build, const char *path, struct sl_file text,
			    bool *same);
/* Whether @path was newer than the build when first seen. A later copy's time would hide that. */
bool sl_source_list_saw_newer(const struct sl_build_id *build, const char *path);

#endif
