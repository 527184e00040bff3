/* The code that a capture's trace went through, laid out in a single address space. */
#ifndef SL_ANALYSIS_QUERIES_FOOTPRINT_H
#define SL_ANALYSIS_QUERIES_FOOTPRINT_H

#include "analysis/input/account.h"
#include "analysis/input/input.h"

/* All zeroes is an empty one. */
struct sl_footprint {
	struct sl_account account; /* Of the trace alone. */
	SL_VEC(uint32_t) streams;  /* That carried any program flow. */
	struct sl_address_spaces address_spaces;
	sl_address_space code; /* Each mapping's .patch is its bytes, wherever those came from. */
	/* An image that was kept, as the busiest, where other code ran too; or NULL. */
	const struct sl_image *contested;
};

/* The bytes belong to @capture and its images. Free the footprint even if this fails. */
enum sl_status sl_footprint_find(struct sl_footprint *footprint, struct sl_capture *capture,
				 const struct sl_input *input, struct sl_error *err);
void sl_footprint_free(struct sl_footprint *footprint);

#endif
