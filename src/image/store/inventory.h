/* What the image store holds, and pruning it. */
#ifndef SL_IMAGE_STORE_INVENTORY_H
#define SL_IMAGE_STORE_INVENTORY_H

#include <time.h>

#include "base/error.h"
#include "base/vec.h"
#include "image/elf/build_id.h"

struct sl_stored_file {
	struct sl_build_id digest;
	uint64_t size;
	struct timespec used;
	char *name; /* Where its original was; empty if that is not known. */
};

typedef SL_VEC(struct sl_stored_file) sl_stored_files;

/* These fill an empty list, which is to be freed either way. The last used come first. */
enum sl_status sl_store_list(const char *folder, sl_stored_files *files, struct sl_error *err);
/*
 * Removes the files that have been unused the longest, until the rest take at most @size bytes.
 * Those that were used since @spared, unless that is NULL, stay in any case.
 */
enum sl_status sl_store_prune(const char *folder, uint64_t size, const struct timespec *spared,
			      sl_stored_files *removed, struct sl_error *err);
uint64_t sl_stored_files_size(const sl_stored_files *files);
void sl_stored_files_free(sl_stored_files *files);

#endif
