/* Samples, with their addresses turned into places in images and functions. */
#ifndef SL_ANALYSIS_SAMPLES_H
#define SL_ANALYSIS_SAMPLES_H

#include "analysis/functions.h"
#include "analysis/input.h"

struct sl_sampled_place {
	struct sl_image *image; /* NULL if nothing was mapped there. */
	uint64_t offset;	/* For a caller, inside its call instruction. */
	uint32_t function;
};

struct sl_placed_sample {
	const struct sl_sample *sample;
	struct sl_thread *thread;	       /* NULL if the sample names none. */
	const struct sl_sampled_place *places; /* Innermost first. There is always one. */
	uint32_t depth;
};

typedef enum sl_status sl_placed_visitor(void *user, const struct sl_placed_sample *sample,
					 struct sl_error *err);

/* Visits the samples that @input selects, and numbers their functions in @functions. */
enum sl_status sl_place_samples(struct sl_capture *capture, const struct sl_input *input,
				struct sl_functions *functions, sl_placed_visitor *visit,
				void *user, struct sl_error *err);

#endif
