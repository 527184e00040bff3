/* What tells files apart by their contents: BLAKE2b (RFC 7693), as from "b2sum -l 160". */
#ifndef SL_BASE_DIGEST_H
#define SL_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#define SL_DIGEST_SIZE 20

struct sl_digest {
	uint64_t state[8];
	uint64_t hashed; /* Bytes, without those that wait. */
	uint8_t block[128];
	size_t waiting;
};

void sl_digest_init(struct sl_digest *digest);
void sl_digest_add(struct sl_digest *digest, const void *bytes, size_t size);
void sl_digest_finish(struct sl_digest *digest, uint8_t result[SL_DIGEST_SIZE]);

#endif
