#include "base/digest.h"

#include <stdbool.h>
#include <string.h>

#include "base/bits.h"
#include "base/bytes.h"

#define ROUNDS 12

static const uint64_t initial[8] = {
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

/* The order in which each round takes the words of a block. */
static const uint8_t schedule[10][16] = {
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	{ 14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3 },
	{ 11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4 },
	{ 7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8 },
	{ 9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13 },
	{ 2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9 },
	{ 12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11 },
	{ 13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10 },
	{ 6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5 },
	{ 10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0 },
};

static inline uint64_t rotate(uint64_t word, unsigned int bits)
{
	return word >> bits | word << (64 - bits);
}

__attribute__((always_inline)) static inline void mix(uint64_t *a, uint64_t *b, uint64_t *c,
						      uint64_t *d, uint64_t x, uint64_t y)
{
	*a += *b + x;
	*d = rotate(*d ^ *a, 32);
	*c += *d;
	*b = rotate(*b ^ *c, 24);
	*a += *b + y;
	*d = rotate(*d ^ *a, 16);
	*c += *d;
	*b = rotate(*b ^ *c, 63);
}

static void compress(struct sl_digest *digest, const uint8_t *block, size_t size, bool last)
{
	uint64_t v[16], m[16];

	for (size_t i = 0; i < 16; i++)
		m[i] = sl_load64(block + 8 * i);
	memcpy(v, digest->state, sizeof(digest->state));
	memcpy(v + 8, initial, sizeof(initial));
	digest->hashed += size;
	v[12] ^= digest->hashed;
	v[14] ^= last ? UINT64_MAX : 0;
#pragma GCC unroll 12
	for (size_t round = 0; round < ROUNDS; round++) {
		const uint8_t *s = schedule[round % SL_COUNT(schedule)];

		mix(v + 0, v + 4, v + 8, v + 12, m[s[0]], m[s[1]]);
		mix(v + 1, v + 5, v + 9, v + 13, m[s[2]], m[s[3]]);
		mix(v + 2, v + 6, v + 10, v + 14, m[s[4]], m[s[5]]);
		mix(v + 3, v + 7, v + 11, v + 15, m[s[6]], m[s[7]]);
		mix(v + 0, v + 5, v + 10, v + 15, m[s[8]], m[s[9]]);
		mix(v + 1, v + 6, v + 11, v + 12, m[s[10]], m[s[11]]);
		mix(v + 2, v + 7, v + 8, v + 13, m[s[12]], m[s[13]]);
		mix(v + 3, v + 4, v + 9, v + 14, m[s[14]], m[s[15]]);
	}
	for (size_t i = 0; i < 8; i++)
		digest->state[i] ^= v[i] ^ v[i + 8];
}

void sl_digest_init(struct sl_digest *digest)
{
	*digest = (struct sl_digest){ 0 };
	memcpy(digest->state, initial, sizeof(initial));
	digest->state[0] ^= 0x01010000 | SL_DIGEST_SIZE; /* No tree and no key. */
}

/* A full block waits too, because the last one is hashed differently. */
void sl_digest_add(struct sl_digest *digest, const void *bytes, size_t size)
{
	const uint8_t *at = bytes;

	while (size) {
		size_t part;

		if (digest->waiting == sizeof(digest->block)) {
			compress(digest, digest->block, digest->waiting, false);
			digest->waiting = 0;
		}
		part = SL_MIN(size, sizeof(digest->block) - digest->waiting);
		memcpy(digest->block + digest->waiting, at, part);
		digest->waiting += part;
		at += part;
		size -= part;
	}
}

void sl_digest_finish(struct sl_digest *digest, uint8_t result[SL_DIGEST_SIZE])
{
	uint8_t whole[sizeof(digest->state)];

	memset(digest->block + digest->waiting, 0, sizeof(digest->block) - digest->waiting);
	compress(digest, digest->block, digest->waiting, true);
	for (size_t i = 0; i < 8; i++)
		sl_store64(whole + 8 * i, digest->state[i]);
	memcpy(result, whole, SL_DIGEST_SIZE);
}
