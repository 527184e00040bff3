/* What a decoder gave out for some chunks of trace, kept so that another thread can be given it. */
#ifndef SL_ANALYSIS_CURSOR_TAPE_H
#define SL_ANALYSIS_CURSOR_TAPE_H

#include "base/error.h"
#include "base/vec.h"
#include "decode/stride.h"

/* All zeroes is an empty one. */
struct sl_tape {
	SL_VEC(struct sl_taped) entries;
	SL_VEC(struct sl_placed_stride) strides;
	size_t played, strides_played;
	struct sl_tape *next; /* The owner's. */
};

/* These three fail only when memory runs out. */
enum sl_status sl_tape_add_strides(struct sl_tape *tape, uint32_t stream,
				   const struct sl_stride_batch *batch);
enum sl_status sl_tape_add_event(struct sl_tape *tape, const struct sl_trace_event *event);
enum sl_status sl_tape_end_chunk(struct sl_tape *tape);

/* Makes the calls that the decoder would have for the next chunk. Stops at one that fails. */
enum sl_status sl_tape_play_chunk(struct sl_tape *tape, sl_stride_visitor *on_strides,
				  sl_trace_event_visitor *on_event, void *user);
/* Empties it, and keeps its memory. */
void sl_tape_erase(struct sl_tape *tape);
void sl_tape_free(struct sl_tape *tape);

static inline bool sl_tape_is_played(const struct sl_tape *tape)
{
	return tape->played == tape->entries.count;
}

#endif
