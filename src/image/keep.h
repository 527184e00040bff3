/* Keeping an image that is running in the store, with the files that naming its code needs. */
#ifndef SL_IMAGE_KEEP_H
#define SL_IMAGE_KEEP_H

#include "image/image.h"
#include "image/store/mapped.h"
#include "image/store/store.h"

/* What a capture states about the file that a mapping had. All zeroes says nothing. */
struct sl_kept_image {
	struct sl_build_id build_id;
	struct sl_recorded_file file;
	bool deleted; /* The kernel has added " (deleted)" to its path. */
};

/* Process @pid has @elf mapped. Its debug files are looked for as that process would. */
struct sl_kept_image sl_keep_image(struct sl_store *store, const struct sl_mapped_elf *elf,
				   pid_t pid);

#endif
