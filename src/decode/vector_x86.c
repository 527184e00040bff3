/* Frames and syncs with SSSE3 and AVX2. */
#include "decode/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SSSE3 __attribute__((target("ssse3")))
#define AVX2  __attribute__((target("avx2")))

/* A frame is eight 16-bit lanes, and lane k gets bit k of the last byte as its bit 0. */
#define FLAG_OF_LANE _mm_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128)

SSSE3 static size_t unpack_ssse3(const uint8_t *frames, size_t count, uint8_t *out)
{
	size_t done = 0;

	for (; done < count && !sl_frame_changes_id(frames + done * SL_FRAME_SIZE); done++) {
		__m128i frame = _mm_loadu_si128((const void *)(frames + done * SL_FRAME_SIZE));
		__m128i flags = _mm_shuffle_epi8(frame, _mm_set1_epi8(SL_FRAME_DATA));
		__m128i low_bits = _mm_min_epu8(flags & FLAG_OF_LANE, _mm_set1_epi8(1));

		_mm_storeu_si128((void *)(out + done * SL_FRAME_DATA), frame | low_bits);
	}
	return done;
}

AVX2 static void store_pair(__m256i pair, uint8_t *out)
{
	__m256i flags = _mm256_shuffle_epi8(pair, _mm256_set1_epi8(SL_FRAME_DATA));

	flags &= _mm256_broadcastsi128_si256(FLAG_OF_LANE);
	pair |= _mm256_min_epu8(flags, _mm256_set1_epi8(1));
	_mm_storeu_si128((void *)out, _mm256_castsi256_si128(pair));
	_mm_storeu_si128((void *)(out + SL_FRAME_DATA), _mm256_extracti128_si256(pair, 1));
}

AVX2 static size_t unpack_avx2(const uint8_t *frames, size_t count, uint8_t *out)
{
	size_t done = 0;

	for (; done + 4 <= count; done += 4) {
		__m256i first = _mm256_loadu_si256((const void *)frames);
		__m256i second = _mm256_loadu_si256((const void *)(frames + 2 * SL_FRAME_SIZE));

		if (!_mm256_testz_si256(first | second, _mm256_set1_epi16(1)))
			break;
		store_pair(first, out);
		store_pair(second, out + 2 * SL_FRAME_DATA);
		frames += 4 * SL_FRAME_SIZE;
		out += 4 * SL_FRAME_DATA;
	}
	return done + unpack_ssse3(frames, count - done, out);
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
const struct sl_vector sl_vector_avx2 = { "avx2", unpack_avx2, find_sync_sse2 };
#endif
