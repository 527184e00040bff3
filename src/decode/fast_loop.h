/* What the loops share that count, that give strides and that give ranges. */
#ifndef SL_DECODE_FAST_LOOP_H
#define SL_DECODE_FAST_LOOP_H

#include "decode/fast_reading.h"
#include "decode/stream.h"

/* Each starts at the stream's pc, and leaves the stream as the slow path would have. */
void sl_count_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);
void sl_stride_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);
void sl_walk_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);

/* For those: @node of @region runs next, or else it has just branched indirectly. */
void sl_stop_at(struct sl_trace_stream *stream, const struct sl_code_region *region, uint32_t node,
		bool branched);
/* Takes the packet at @at if it is timing that nobody waits for. Returns its size, or 0. */
size_t sl_pass_timing(struct sl_trace_stream *stream, const uint8_t *at);

#endif
