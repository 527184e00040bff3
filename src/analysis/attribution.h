/*
 * Ties the decoder to a capture: says whose trace is whose, and finds the code that was there
 * at the time. In what the decoder then gives out, every image is a struct sl_image.
 *
 *	struct sl_decoder_options options = { .on_ranges = ... };
 *
 *	sl_attribution_start(&attribution, capture, input, &options, err);
 *	sl_attribution_decode(&attribution, &options, &decoder, err);
 *
 * Every callback gets the attribution as its user pointer: embed it to reach your own state.
 */
#ifndef SL_ANALYSIS_ATTRIBUTION_H
#define SL_ANALYSIS_ATTRIBUTION_H

#include "analysis/input.h"

/* The owner of regions and counts: whether the input's selection wants them. */
enum sl_owner {
	SL_OWNER_WANTED,
	SL_OWNER_UNWANTED,
};

/* What one of the decoder's space IDs stands for. */
struct sl_traced_space {
	const struct sl_version *version; /* NULL if nothing is known to be mapped. */
	struct sl_thread *thread;	  /* NULL if it is not known. */
	int32_t cpu;			  /* SL_NO_CPU unless only some are selected. */
	enum sl_owner owner;
	uint32_t same_hash; /* An index from 1. */
};

struct sl_attribution {
	struct sl_capture *capture;
	const struct sl_input *input;
	SL_VEC(struct sl_traced_space) spaces; /* By ID. */
	/* The decoder's questions cannot fail, so a failure to answer one waits here. */
	struct sl_error failure;

	SL_VEC(struct sl_trace_source) sources;
	struct sl_map space_of_hash;
	bool selects_all;
};

/* Fills in the sources, user pointer, threads, progress and both find functions of @options. */
enum sl_status sl_attribution_start(struct sl_attribution *attribution, struct sl_capture *capture,
				    const struct sl_input *input,
				    struct sl_decoder_options *options, struct sl_error *err);
/* Makes a decoder and runs it over the whole capture. Free *@decoder even if this fails. */
enum sl_status sl_attribution_decode(struct sl_attribution *attribution,
				     const struct sl_decoder_options *options,
				     struct sl_decoder **decoder, struct sl_error *err);
/* For those who feed a decoder themselves: fails if .failure is set. */
enum sl_status sl_attribution_check(const struct sl_attribution *attribution, struct sl_error *err);
void sl_attribution_free(struct sl_attribution *attribution);

/* The capture's time at @context: from its timestamp if possible, else its fragment's end. */
uint64_t sl_attribution_time(const struct sl_attribution *attribution,
			     const struct sl_trace_context *context);
/* Who is running at @context, or NULL. */
struct sl_thread *sl_attribution_thread(struct sl_attribution *attribution,
					const struct sl_trace_context *context);

#endif
