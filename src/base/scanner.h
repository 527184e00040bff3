/* Reading fields one after another, in either byte order. Past the end, every field is zero. */
#ifndef SL_BASE_SCANNER_H
#define SL_BASE_SCANNER_H

#include <stdbool.h>

#include "base/bits.h"
#include "base/bytes.h"

struct sl_scanner {
	const uint8_t *at;
	size_t left;
	bool swapped; /* The bytes are big-endian. */
	bool overrun; /* Something was asked for that was not there. */
};

/* Steps over @size bytes, and returns the first; NULL if there are not that many. */
static inline const uint8_t *sl_take(struct sl_scanner *scanner, uint64_t size)
{
	const uint8_t *bytes = scanner->at;

	if (SL_UNLIKELY(size > scanner->left || !bytes)) {
		scanner->overrun = true;
		scanner->left = 0;
		return NULL;
	}
	scanner->at += size;
	scanner->left -= size;
	return bytes;
}

#define SL_DEFINE_TAKE(bits)                                                     \
	static inline uint##bits##_t sl_take##bits(struct sl_scanner *scanner)   \
	{                                                                        \
		const uint8_t *bytes = sl_take(scanner, sizeof(uint##bits##_t)); \
		uint##bits##_t value = bytes ? sl_load##bits(bytes) : 0;         \
		return scanner->swapped ? __builtin_bswap##bits(value) : value;  \
	}

/* sl_take16(), sl_take32() and sl_take64() */
SL_DEFINE_TAKE(16)
SL_DEFINE_TAKE(32)
SL_DEFINE_TAKE(64)

#undef SL_DEFINE_TAKE

static inline int32_t sl_take_id(struct sl_scanner *scanner)
{
	return (int32_t)sl_take32(scanner);
}

/* Seven bits to a byte, the low ones first. */
static inline uint64_t sl_take_varint(struct sl_scanner *scanner)
{
	uint64_t value = 0;
	const uint8_t *byte;

	for (unsigned int shift = 0; shift < 64 && (byte = sl_take(scanner, 1)); shift += 7) {
		value |= (uint64_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			break;
	}
	return value;
}

/* Steps over @count items of @size bytes, with no overflow on a hostile count. */
static inline const uint8_t *sl_take_array(struct sl_scanner *scanner, uint64_t count, size_t size)
{
	return sl_take(scanner, count > scanner->left ? UINT64_MAX : count * size);
}

/* A scanner over the next @size bytes. */
static inline struct sl_scanner sl_take_part(struct sl_scanner *scanner, uint64_t size)
{
	const uint8_t *bytes = sl_take(scanner, size);

	return (struct sl_scanner){ bytes, bytes ? size : 0, scanner->swapped, !bytes };
}

/* Steps over text and its NUL. Text that has none is taken as empty. */
static inline const char *sl_take_text(struct sl_scanner *scanner)
{
	const uint8_t *end = scanner->left ? memchr(scanner->at, 0, scanner->left) : NULL;
	const uint8_t *text =
		sl_take(scanner, end ? (uint64_t)(end - scanner->at) + 1 : UINT64_MAX);

	return text ? (const char *)text : "";
}

#endif
