/*
 * Cost by source line. Under each of a function's own lines come those that were inlined into it,
 * so an inlined line is counted apart for each place that it was inlined in.
 */
#ifndef SL_ANALYSIS_SOURCE_LINES_H
#define SL_ANALYSIS_SOURCE_LINES_H

#include "analysis/input/functions.h"
#include "analysis/profile/hits.h"
#include "image/source.h"

struct sl_line_count {
	uint32_t function; /* The real one. */
	uint32_t level;	   /* How many inlined calls deep it is. */
	uint64_t offset;   /* Of one of the instructions in its total. */
	struct sl_cost self, total;
	struct sl_columns self_columns, total_columns;
};

typedef SL_VEC(struct sl_line_count) sl_line_counts;

/*
 * Depth first, and the largest total first. A function's code that has no line counts as one line.
 * With @no_inline, inlined code is the self cost of the line that it was inlined into.
 */
enum sl_status sl_count_lines(const struct sl_hits *hits, struct sl_functions *functions,
			      bool no_inline, sl_line_counts *lines, struct sl_error *err);
/* As sl_image_frames(): @line, and then those that it is inlined into. */
size_t sl_line_frames(const struct sl_functions *functions, const struct sl_line_count *line,
		      struct sl_source_frame frames[SL_MAX_INLINE_DEPTH]);

#endif
