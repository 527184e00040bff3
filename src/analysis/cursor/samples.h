/* Makes items of a capture's selected samples: finds their threads, and their frames' functions. */
#ifndef SL_ANALYSIS_CURSOR_SAMPLES_H
#define SL_ANALYSIS_CURSOR_SAMPLES_H

#include "analysis/cursor/item.h"
#include "analysis/input/functions.h"
#include "analysis/input/input.h"
#include "analysis/input/threads.h"
#include "capture/samples.h"

/* Set the first six fields and leave the rest zero. */
struct sl_sample_source {
	struct sl_capture *capture;
	const struct sl_input *input;
	struct sl_functions *functions;
	struct sl_threads *threads;
	bool selects_all;
	struct sl_sample_reader *reader; /* The source frees it. */

	struct sl_item item;
	uint64_t samples_read;
	SL_VEC(struct sl_sample_frame) frames;
	SL_VEC(uint32_t) thread_numbers; /* Plus one, by the thread's index in its system. */
	struct sl_cached_frame *cache;
	struct sl_map
		missing; /* Its pointers are the images that frames fell in, and that lack names. */
};

/* *@item is valid until the next call, or NULL if there is no more for now. */
enum sl_status sl_sample_source_next(struct sl_sample_source *source, const struct sl_item **item,
				     struct sl_error *err);
void sl_sample_source_free(struct sl_sample_source *source);

#endif
