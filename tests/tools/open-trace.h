/* For tools that decode a capture themselves: its trace, and the way to its code. */
#ifndef SL_TESTS_OPEN_TRACE_H
#define SL_TESTS_OPEN_TRACE_H

#include <stdio.h>

#include "analysis/cursor/attribution.h"

struct open_trace {
	struct sl_attribution attribution; /* First: it is what callbacks get as their user. */
	struct sl_decoder_options options;
	const struct sl_trace_piece *pieces;
	size_t piece_count;
	bool only_count;

	struct sl_images images;
	struct sl_input input;
	struct sl_capture *capture;
};

_Noreturn void give_up(const char *why);
/* @trace is all zeroes. Takes [--count] [--sysroot DIR] [--buffer NAME] CAPTURE. */
void open_trace(struct open_trace *trace, int argc, char **argv);
void close_trace(struct open_trace *trace);

#endif
