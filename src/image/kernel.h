/* The code and symbols of the kernel and its modules, wherever they were loaded. */
#ifndef SL_IMAGE_KERNEL_H
#define SL_IMAGE_KERNEL_H

#include "image/image.h"

/* For load.c, which calls each once. */
enum sl_status sl_kernel_load(struct sl_image *image, struct sl_error *err);
enum sl_status sl_kernel_load_symbols(struct sl_image *image, struct sl_error *err);

#endif
