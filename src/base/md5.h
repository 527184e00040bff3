/* MD5 (RFC 1321), by which DWARF 5 says what a source file held. */
#ifndef SL_BASE_MD5_H
#define SL_BASE_MD5_H

#include <stddef.h>
#include <stdint.h>

struct sl_md5 {
	uint8_t bytes[16];
};

struct sl_md5 sl_md5(const uint8_t *bytes, size_t size);

#endif
