/* Tells contents apart that differ by accident. Stored profiles hold it, so it must not change. */
#ifndef SL_BASE_CHECKSUM_H
#define SL_BASE_CHECKSUM_H

#include <stdint.h>
#include <zlib.h>

/* The size, above the CRC-32. */
static inline uint64_t sl_checksum(const void *bytes, size_t size)
{
	return (uint64_t)size << 32 | crc32_z(0, bytes, size);
}

#endif
