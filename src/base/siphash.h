/* SipHash-2-4: a hash that nobody can work out without its key. */
#ifndef SL_BASE_SIPHASH_H
#define SL_BASE_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

#define SL_SIPHASH_KEY_SIZE 16

uint64_t sl_siphash(const uint8_t key[SL_SIPHASH_KEY_SIZE], const void *bytes, size_t size);

#endif
