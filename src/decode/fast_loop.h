/* What the loops share that count, that give strides and that give ranges. */
#ifndef SL_DECODE_FAST_LOOP_H
#define SL_DECODE_FAST_LOOP_H

#include "decode/stream.h"

#define SL_HOT static inline __attribute__((always_inline))

/* The loops read a packet without checking its size, so they stop this far from the end. */
#define SL_FAST_MARGIN 16U

/* A loop's place in the trace. It works on a copy, which stays in registers. */
struct sl_fast_reading {
	const uint8_t *at, *limit;
	uint64_t newest, second, third; /* The address history. */
};

/* Each starts at the stream's pc, and leaves the stream as the slow path would have. */
void sl_count_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);
void sl_stride_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);
void sl_walk_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading);

/* For those: @node of @region runs next, or else it has just branched indirectly. */
void sl_stop_at(struct sl_trace_stream *stream, const struct sl_code_region *region, uint32_t node,
		bool branched);
/* Takes the packet at @at if it is timing that nobody waits for. Returns its size, or 0. */
size_t sl_pass_timing(struct sl_trace_stream *stream, const uint8_t *at);

/* Returns the size of the next packet if it is a plain A64 address, and 0 if it is not. */
SL_HOT size_t sl_peek_address(const struct sl_fast_reading *in, uint64_t *address)
{
	unsigned int header = in->at[0];
	uint64_t payload = sl_load64(in->at + 1);

	if (header == SL_ETM4_ADDRESS_SHORT_IS0) {
		if (payload & SL_ETM4_VAR_MORE) {
			*address = (in->newest & ~SL_BITS64(16, 0)) | (payload & 0xff00) << 1 |
				   (payload & 0x7f) << 2;
			return 3;
		}
		*address = (in->newest & ~SL_BITS64(8, 0)) | (payload & 0x7f) << 2;
		return 2;
	}
	if (header == SL_ETM4_ADDRESS_32_IS0) {
		*address = (in->newest & ~SL_BITS64(31, 0)) | (uint32_t)sl_unpack_address(payload);
		return 5;
	}
	if (header - SL_ETM4_ADDRESS_MATCH < SL_ETM4_HISTORY) {
		*address = header & 2 ? in->third : header & 1 ? in->second : in->newest;
		return 1;
	}
	*address = sl_unpack_address(payload);
	return header == SL_ETM4_ADDRESS_64_IS0 ? 9 : 0;
}

SL_HOT void sl_pass_address(struct sl_fast_reading *in, uint64_t address, size_t size)
{
	in->third = in->second;
	in->second = in->newest;
	in->newest = address;
	in->at += size;
}

/* The size of the next packet if it is a cycle count whose header tells that, and else 0. */
SL_HOT size_t sl_peek_short_cycles(const struct sl_fast_reading *in)
{
	unsigned int header = in->at[0];

	if (header >= SL_ETM4_CYCLES_3)
		return header < SL_ETM4_DATA_SYNC;
	return (header & ~1U) == SL_ETM4_CYCLES_2 ? 2 : 0;
}

#endif
