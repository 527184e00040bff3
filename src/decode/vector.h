/* The two jobs that touch every byte of trace, in each instruction set that can speed them up. */
#ifndef SL_DECODE_VECTOR_H
#define SL_DECODE_VECTOR_H

#include "arch/coresight.h"
#include "arch/etm4.h"
#include "base/bytes.h"

#define SL_VECTOR_KINDS 2U
/* Frames come from memory, whose own prefetching stops at each page. */
#define SL_FRAME_PREFETCH 2048

struct sl_vector {
	const char *name;
	/*
	 * Unpacks up to @count frames of @id to *@out, and moves that on. It stops before a frame
	 * with any ID in it, other than @id repeated in the first byte. Returns how many it took.
	 * May write 32 bytes more than their data.
	 */
	size_t (*unpack)(const uint8_t *frames, size_t count, unsigned int id, uint8_t **out);
	/* The offset of the first whole A-sync packet, or @size. */
	size_t (*find_sync)(const uint8_t *bytes, size_t size);
};

/* Lists those that this processor can run, the best first and the scalar version last. */
size_t sl_vector_list(const struct sl_vector *list[SL_VECTOR_KINDS]);

extern const struct sl_vector sl_vector_scalar, sl_vector_ssse3, sl_vector_neon;

/* In half a frame, the bits that tell IDs from data. */
#define SL_FRAME_ID_BITS UINT64_C(0x0001000100010001)

/* Puts bit k of @flags at bit 16k, for k up to 3: the missing low bits of half a frame. */
static inline uint64_t sl_spread_flags(uint64_t flags)
{
	return (flags & 15) * UINT64_C(0x0000200040008001) & SL_FRAME_ID_BITS;
}

static inline bool sl_frame_changes_id(const uint8_t *frame)
{
	return (sl_load64(frame) | sl_load64(frame + 8)) & SL_FRAME_ID_BITS;
}

/* Formatters repeat the current ID every few frames, so that a buffer that has wrapped can be read.
 */
static inline bool sl_frame_only_repeats(const uint8_t *frame, unsigned int id)
{
	return frame[0] == (id << 1 | 1) &&
	       !((sl_load64(frame) >> 16 | sl_load64(frame + 8)) & SL_FRAME_ID_BITS);
}

/* Copies a frame with the low bits of its data restored. */
static inline void sl_frame_restore(const uint8_t *frame, uint8_t *out)
{
	uint64_t low = sl_load64(frame), high = sl_load64(frame + 8), flags = high >> 56;

	sl_store64(out, low | sl_spread_flags(flags));
	sl_store64(out + 8, high | sl_spread_flags(flags >> 4));
}

static inline bool sl_is_sync(const uint8_t *bytes)
{
	return !sl_load64(bytes) && sl_load32(bytes + 8) == SL_ETM4_ASYNC_END << 24;
}

/* The vector versions use it too, for the last few bytes. */
static inline size_t sl_find_sync_scalar(const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + SL_ETM4_ASYNC_SIZE <= size; at++)
		if (sl_is_sync(bytes + at))
			return at;
	return size;
}

#endif
