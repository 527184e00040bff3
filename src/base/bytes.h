/* Little-endian integers at any alignment. */
#ifndef SL_BASE_BYTES_H
#define SL_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Sightline needs a little-endian host");

#define SL_DEFINE_ACCESS(bits)                                            \
	static inline uint##bits##_t sl_load##bits(const void *from)      \
	{                                                                 \
		uint##bits##_t value;                                     \
		memcpy(&value, from, sizeof(value));                      \
		return value;                                             \
	}                                                                 \
	static inline void sl_store##bits(void *to, uint##bits##_t value) \
	{                                                                 \
		memcpy(to, &value, sizeof(value));                        \
	}

/* sl_load16(), sl_store16(), and the same for 32 and 64. */
SL_DEFINE_ACCESS(16)
SL_DEFINE_ACCESS(32)
SL_DEFINE_ACCESS(64)

#undef SL_DEFINE_ACCESS

#define SL_MAX_VARINT 10

/* Seven bits to a byte, the low ones first. Returns the size. */
static inline size_t sl_store_varint(uint8_t bytes[SL_MAX_VARINT], uint64_t value)
{
	size_t size = 0;

	for (; value > 0x7f; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size] = (uint8_t)value;
	return size + 1;
}

#endif
