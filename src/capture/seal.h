/*
 * Seals tell the user's own recordings from other people's. The recorder states one for each image
 * that it sees mapped: a keyed hash of all by which a reader will look for its files, with a key
 * that never leaves the user's cache. So a seal outlasts copying, and is of no use for other files.
 */
#ifndef SL_CAPTURE_SEAL_H
#define SL_CAPTURE_SEAL_H

#include "base/map.h"
#include "base/siphash.h"
#include "capture/facts.h"
#include "image/elf/build_id.h"

/* All zeroes is a new one. With no key to be had, nothing is sealed, and that is no failure. */
struct sl_seals {
	uint8_t key[SL_SIPHASH_KEY_SIZE];
	bool key_sought, has_key;
	struct sl_map known; /* The seals that have been stated. */
	size_t facts_seen;
};

/* What a seal vouches for. Either ID may be empty. */
struct sl_sealed {
	const char *name; /* As in the mapping's record. */
	struct sl_build_id build_id, digest;
	uint32_t pid; /* It counts only for anonymous memory, whose JIT files go by it. */
};

struct sl_seal_text {
	char text[17];
};

/* For a recorder. *@seal is the value of a fact to state, or empty if there is nothing new. */
enum sl_status sl_seals_make(struct sl_seals *seals, const struct sl_sealed *what,
			     struct sl_seal_text *seal, struct sl_error *err);
/* For a reader. Sets *@sealed if @facts, which may only grow, hold the user's seal for @what. */
enum sl_status sl_seals_check(struct sl_seals *seals, const sl_facts *facts,
			      const struct sl_sealed *what, bool *sealed, struct sl_error *err);
void sl_seals_free(struct sl_seals *seals);

#endif
