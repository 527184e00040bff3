/* Reading fields one after another, in either byte order. Past the end, every field is zero. */
#ifndef SL_BASE_CURSOR_H
#define SL_BASE_CURSOR_H

#include <stdbool.h>

#include "base/bits.h"
#include "base/bytes.h"

struct sl_cursor {
	const uint8_t *at;
	size_t left;
	bool swapped; /* The bytes are big-endian. */
	bool overrun; /* Something was asked for that was not there. */
};

/* Steps over @size bytes, and returns the first; NULL if there are not that many. */
static inline const uint8_t *sl_take(struct sl_cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (SL_UNLIKELY(size > cursor->left || !bytes)) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return bytes;
}

#define SL_DEFINE_TAKE(bits)                                                    \
	static inline uint##bits##_t sl_take##bits(struct sl_cursor *cursor)    \
	{                                                                       \
		const uint8_t *bytes = sl_take(cursor, sizeof(uint##bits##_t)); \
		uint##bits##_t value = bytes ? sl_load##bits(bytes) : 0;        \
		return cursor->swapped ? __builtin_bswap##bits(value) : value;  \
	}

/* sl_take16(), sl_take32() and sl_take64() */
SL_DEFINE_TAKE(16)
SL_DEFINE_TAKE(32)
SL_DEFINE_TAKE(64)

#undef SL_DEFINE_TAKE

static inline int32_t sl_take_id(struct sl_cursor *cursor)
{
	return (int32_t)sl_take32(cursor);
}

/* Seven bits to a byte, the low ones first. */
static inline uint64_t sl_take_varint(struct sl_cursor *cursor)
{
	uint64_t value = 0;
	const uint8_t *byte;

	for (unsigned int shift = 0; shift < 64 && (byte = sl_take(cursor, 1)); shift += 7) {
		value |= (uint64_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			break;
	}
	return value;
}

/* Steps over @count items of @size bytes, with no overflow on a hostile count. */
static inline const uint8_t *sl_take_array(struct sl_cursor *cursor, uint64_t count, size_t size)
{
	return sl_take(cursor, count > cursor->left ? UINT64_MAX : count * size);
}

/* A cursor over the next @size bytes. */
static inline struct sl_cursor sl_take_part(struct sl_cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = sl_take(cursor, size);

	return (struct sl_cursor){ bytes, bytes ? size : 0, cursor->swapped, !bytes };
}

/* Steps over text and its NUL. Text that has none is taken as empty. */
static inline const char *sl_take_text(struct sl_cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
	const uint8_t *text = sl_take(cursor, end ? (uint64_t)(end - cursor->at) + 1 : UINT64_MAX);

	return text ? (const char *)text : "";
}

#endif
