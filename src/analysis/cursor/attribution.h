/*
 * Ties the decoder to a capture: says whose trace is whose, and finds the code that was there at
 * the time. In what the decoder then gives out, every image is a struct sl_image, and every owner
 * is an enum sl_owner. The decoder's callbacks get the attribution as their user pointer, so embed
 * it to reach your own state.
 */
#ifndef SL_ANALYSIS_CURSOR_ATTRIBUTION_H
#define SL_ANALYSIS_CURSOR_ATTRIBUTION_H

#include "analysis/cursor/execs.h"
#include "analysis/cursor/item.h"
#include "analysis/input/account.h"
#include "analysis/input/input.h"

/* What one of the decoder's space IDs stands for. */
struct sl_traced_space {
	struct sl_version version; /* All zeroes if nothing is known to be mapped. */
	struct sl_thread *thread;  /* NULL if it is not known. */
	int32_t cpu;		   /* SL_NO_CPU unless only some are selected. */
	enum sl_owner owner;
};

/* Set the first two fields and leave the rest zero. */
struct sl_attribution {
	struct sl_capture *capture;
	const struct sl_input *input;
	/* May be set too, to be shown each region that the decoder is given. */
	void (*on_code)(struct sl_attribution *attribution, uint64_t space,
			const struct sl_code_region *region);
	/* If set, it is asked in place of sl_image_load(), and leaves a failure in .failure. */
	bool (*have_loaded)(void *loader, struct sl_image *image);
	void *loader;

	struct sl_decoder *decoder;	       /* That of sl_attribution_decode(). */
	SL_VEC(struct sl_traced_space) spaces; /* By ID. */
	/* The decoder's questions cannot fail, so a failure to answer one waits here. */
	struct sl_error failure;

	SL_VEC(struct sl_trace_source) sources;
	struct sl_execs execs;
	struct sl_map space_ids;
	bool selects_all;
};

/*
 * Decodes all of the capture's trace, each stream in its own order. @options need say only what is
 * to come out. Then adds the decoder's figures to @account, unless that is NULL.
 */
enum sl_status sl_attribution_decode(struct sl_attribution *attribution,
				     struct sl_decoder_options options, struct sl_account *account,
				     struct sl_error *err);
/* Instead, for those who make and feed decoders themselves: fills in the rest of @options. */
enum sl_status sl_attribution_start(struct sl_attribution *attribution,
				    struct sl_decoder_options *options, struct sl_error *err);
/* Fails if .failure is set. */
enum sl_status sl_attribution_check(const struct sl_attribution *attribution, struct sl_error *err);
void sl_attribution_free(struct sl_attribution *attribution);

/* Who is running at @context, or NULL. */
struct sl_thread *sl_attribution_thread(struct sl_attribution *attribution,
					const struct sl_trace_context *context);

#endif
