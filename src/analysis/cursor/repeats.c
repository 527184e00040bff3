#include "analysis/cursor/repeats.h"

#include "base/bits.h"
#include "decode/fetch.h"

struct watch {
	struct sl_capture *capture;
	struct sl_decoder *decoder; /* Has no code, and gives only timestamps. */
	SL_VEC(struct sl_trace_source) sources;
	SL_VEC(uint64_t) latest; /* By stream. */
	bool stamped, clock_runs;
};

static enum sl_status note_timestamp(void *user, const struct sl_trace_event *event)
{
	struct watch *watch = user;
	uint64_t *latest = &watch->latest.items[event->context->stream];

	if (!event->value)
		return SL_OK;
	watch->stamped = true;
	watch->clock_runs |= *latest && *latest != event->value;
	*latest = event->value;
	return SL_OK;
}

static enum sl_status start(struct watch *watch, struct sl_error *err)
{
	struct sl_decoder_options options = { .size = sizeof(options),
					      .source_size = sizeof(*options.sources),
					      .ignored_events = ~SL_BIT(SL_TRACE_TIMESTAMP),
					      .user = watch,
					      .on_event = note_timestamp };

	SL_VEC_EACH(tracer, &watch->capture->tracers)
		if (!sl_vec_push(&watch->sources, tracer->source) ||
		    !sl_vec_push(&watch->latest, 0))
			return sl_fail_memory(err);
	options.sources = watch->sources.items;
	options.source_count = watch->sources.count;
	SL_TRY(sl_decoder_new(&options, &watch->decoder, err));
	return sl_decoder_fetch_from(watch->decoder, &watch->capture->system.images->inputs, NULL,
				     err);
}

static enum sl_status drop_stamped_repeats(struct watch *watch, struct sl_error *err)
{
	struct sl_capture *capture = watch->capture;

	SL_VEC_EACH(piece, &capture->pieces)
		if (!watch->clock_runs)
			SL_TRY(sl_decoder_feed(watch->decoder, piece, 1, sizeof(*piece), err));
	SL_TRY(sl_decoder_finish(watch->decoder, err));
	if (!watch->clock_runs)
		return SL_OK;
	SL_VEC_EACH(index, &capture->repeats) {
		struct sl_trace_piece *piece = &capture->pieces.items[*index];

		watch->stamped = false;
		SL_TRY(sl_decoder_feed(watch->decoder, piece, 1, sizeof(*piece), err));
		SL_TRY(sl_decoder_finish(watch->decoder, err));
		if (watch->stamped)
			sl_piece_lose(piece);
	}
	return SL_OK;
}

enum sl_status sl_drop_stale_repeats(struct sl_capture *capture, struct sl_error *err)
{
	struct watch watch = { .capture = capture };
	enum sl_status status;

	if (!capture->repeats.count)
		return SL_OK;
	status = start(&watch, err);
	if (status == SL_OK)
		status = drop_stamped_repeats(&watch, err);
	if (status == SL_OK)
		sl_vec_free(&capture->repeats);
	sl_decoder_free(watch.decoder);
	sl_vec_free(&watch.sources);
	sl_vec_free(&watch.latest);
	return status;
}
