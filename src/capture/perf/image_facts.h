/* The fact that says which file a path stands for, in the mappings that follow it. */
#ifndef SL_CAPTURE_PERF_IMAGE_FACTS_H
#define SL_CAPTURE_PERF_IMAGE_FACTS_H

#include "image/keep.h"

/* Appends the fact's value. */
void sl_image_fact_format(struct sl_buffer *out, const char *path,
			  const struct sl_kept_image *kept);
/* Returns the path, or NULL if @value is not well formed. */
const char *sl_image_fact_parse(const char *value, struct sl_kept_image *kept);

#endif
