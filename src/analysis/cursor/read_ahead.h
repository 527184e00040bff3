/*
 * Other threads decode the merger's trace before it is needed.
 *
 * Each fragment is decoded afresh, so several can be decoded at once. What comes out goes on tapes
 * (tape.h), and the merger is played each chunk's just when it would have fed that chunk to a
 * decoder. So nothing that follows can tell how many threads there are. The merger's own thread
 * decodes too, whenever it would otherwise wait.
 */
#ifndef SL_ANALYSIS_CURSOR_READ_AHEAD_H
#define SL_ANALYSIS_CURSOR_READ_AHEAD_H

#include "analysis/cursor/attribution.h"
#include "analysis/cursor/sinks.h"

typedef SL_VEC(struct sl_decoder *) sl_decoders;

/* All that it points to must outlive the reading, and the pieces must not change. */
struct sl_read_ahead_options {
	struct sl_attribution *attribution;
	const struct sl_decoder_options *decoding; /* As the attribution has filled them in. */
	sl_stride_visitor *on_strides;
	const struct sl_sink_sorter *sorter;
	sl_decoders *decoders; /* Those that it makes are added here, and are the caller's. */
	uint32_t threads;      /* With the caller's. */
};

struct sl_read_ahead;

/* Starts at the first piece of each list. Threads that cannot be had only make it slower. */
enum sl_status sl_read_ahead_start(const struct sl_read_ahead_options *options,
				   struct sl_read_ahead **ahead, struct sl_error *err);
/* In place of feeding a decoder the next chunk of a list, and of finishing its fragment. */
enum sl_status sl_read_ahead_play(struct sl_read_ahead *ahead, size_t list, struct sl_error *err);
/* Whether playing that chunk will end the life of the strides that were played before. */
bool sl_read_ahead_needs_tape(const struct sl_read_ahead *ahead, size_t list);
/* Only after this may the decoders be looked at. They can be fed no more. Accepts NULL. */
void sl_read_ahead_stop(struct sl_read_ahead *ahead);

#endif
