/* Frames and syncs with SSSE3. Wider vectors gain nothing, as an ID comes every few frames. */
#include "decode/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SSSE3 __attribute__((target("ssse3")))

/* A frame is eight 16-bit lanes, and lane k gets bit k of the last byte as its bit 0. */
#define FLAG_OF_LANE _mm_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128)
#define FIRST_LANE   2 /* In a mask of the bytes' top bits. */

SSSE3 static size_t unpack_ssse3(const uint8_t *frames, size_t count, unsigned int id,
				 uint8_t **out)
{
	const uint8_t *at = frames, *end = frames + count * SL_FRAME_SIZE;
	uint8_t *to = *out;

	for (; at < end; at += SL_FRAME_SIZE) {
		__m128i frame = _mm_loadu_si128((const void *)at);
		__m128i flags = _mm_shuffle_epi8(frame, _mm_set1_epi8(SL_FRAME_DATA));
		__m128i data = frame | _mm_min_epu8(flags & FLAG_OF_LANE, _mm_set1_epi8(1));
		int ids = _mm_movemask_epi8(_mm_slli_epi16(frame, 15));

		__builtin_prefetch(at + SL_FRAME_PREFETCH);
		if (SL_LIKELY(!ids)) {
			_mm_storeu_si128((void *)to, data);
			to += SL_FRAME_DATA;
		} else if (ids == FIRST_LANE && at[0] == (id << 1 | 1)) {
			_mm_storeu_si128((void *)to, _mm_srli_si128(data, 1));
			to += SL_FRAME_DATA - 1;
		} else {
			break;
		}
	}
	*out = to;
	return (size_t)(at - frames) / SL_FRAME_SIZE;
}

/* Few places have both the first byte of a sync and its last; only those are looked at closely. */
static size_t find_sync_sse2(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	for (; at + SL_ETM4_ASYNC_SIZE + sizeof(__m128i) <= size; at += sizeof(__m128i)) {
		__m128i first = _mm_loadu_si128((const void *)(bytes + at));
		__m128i last = _mm_loadu_si128((const void *)(bytes + at + SL_ETM4_ASYNC_SIZE - 1));
		__m128i wrong = first | (last ^ _mm_set1_epi8((char)SL_ETM4_ASYNC_END));
		int places = _mm_movemask_epi8(_mm_cmpeq_epi8(wrong, _mm_setzero_si128()));

		for (; places; places &= places - 1) {
			size_t place = at + (size_t)__builtin_ctz((unsigned int)places);

			if (sl_is_sync(bytes + place))
				return place;
		}
	}
	return at + sl_find_sync_scalar(bytes + at, size - at);
}

const struct sl_vector sl_vector_ssse3 = { "ssse3", unpack_ssse3, find_sync_sse2 };
#endif
