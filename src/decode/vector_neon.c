/* Frames and syncs with NEON. */
#include "decode/vector.h"

#ifdef __aarch64__
#include <arm_neon.h>

static size_t unpack(const uint8_t *frames, size_t count, unsigned int id, uint8_t **out)
{
	/* Byte 2k gets bit k of the last byte as its bit 0. */
	const uint8x16_t flag_of_byte = { 1, 0, 2, 0, 4, 0, 8, 0, 16, 0, 32, 0, 64, 0, 128, 0 };
	uint8_t *to = *out;
	size_t done = 0;

	for (; done < count; done++, frames += SL_FRAME_SIZE) {
		uint8x16_t frame = vld1q_u8(frames);
		uint8x16_t is_set = vtstq_u8(vdupq_laneq_u8(frame, SL_FRAME_DATA), flag_of_byte);
		uint8x16_t data = vsraq_n_u8(frame, is_set, 7);

		if (SL_LIKELY(!sl_frame_changes_id(frames))) {
			vst1q_u8(to, data);
			to += SL_FRAME_DATA;
		} else if (sl_frame_only_repeats(frames, id)) {
			vst1q_u8(to, vextq_u8(data, data, 1));
			to += SL_FRAME_DATA - 1;
		} else {
			break;
		}
	}
	*out = to;
	return done;
}

/* Few places have both the first byte of a sync and its last; only those are looked at closely. */
static size_t find_sync(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	for (; at + SL_ETM4_ASYNC_SIZE + sizeof(uint8x16_t) <= size; at += sizeof(uint8x16_t)) {
		uint8x16_t last = vld1q_u8(bytes + at + SL_ETM4_ASYNC_SIZE - 1);
		uint8x16_t wrong = vld1q_u8(bytes + at) | (last ^ vdupq_n_u8(SL_ETM4_ASYNC_END));

		if (vminvq_u8(wrong))
			continue;
		for (size_t place = at; place < at + sizeof(uint8x16_t); place++)
			if (sl_is_sync(bytes + place))
				return place;
	}
	return at + sl_find_sync_scalar(bytes + at, size - at);
}

const struct sl_vector sl_vector_neon = { "neon", unpack, find_sync };
#endif
