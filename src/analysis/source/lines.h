/* Cost by source line. An inlined line is counted apart for each place that it was inlined in. */
#ifndef SL_ANALYSIS_SOURCE_LINES_H
#define SL_ANALYSIS_SOURCE_LINES_H

#include "analysis/input/functions.h"
#include "analysis/profile/hits.h"

struct sl_line_count {
	uint32_t function;
	uint64_t offset; /* Of one of its instructions: see sl_image_frames(). */
	struct sl_cost cost;
};

typedef SL_VEC(struct sl_line_count) sl_line_counts;

/* Largest first. A function's code that has no line counts as one line. */
enum sl_status sl_count_lines(const struct sl_hits *hits, struct sl_functions *functions,
			      sl_line_counts *lines, struct sl_error *err);

#endif
