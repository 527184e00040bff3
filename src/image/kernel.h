/* The code and symbols of the kernel and its modules, wherever they were loaded. */
#ifndef SL_IMAGE_KERNEL_H
#define SL_IMAGE_KERNEL_H

#include "image/image.h"

/*
 * Puts the files that the user named ahead of all others, for every kernel of the set. @kallsyms
 * may also be a System.map. Either may be NULL; @vmlinux must outlive the set.
 */
enum sl_status sl_kernel_name_files(struct sl_images *images, const char *vmlinux,
				    const char *kallsyms, struct sl_error *err);

/* For load.c, which calls each once. */
enum sl_status sl_kernel_load(struct sl_image *image, struct sl_error *err);
enum sl_status sl_kernel_load_symbols(struct sl_image *image, struct sl_error *err);

#endif
