/*
 * A set-associative, write-back cache that evicts the least recently used line. With a page for a
 * line it is a TLB. It holds virtual addresses, tagged with their address space.
 */
#ifndef SL_HW_CACHE_H
#define SL_HW_CACHE_H

#include "arch/geometry.h"
#include "base/error.h"

/* A place is a byte's address and its address space in one word. */
#define SL_PLACE_ADDRESS SL_BITS64(47, 0)
#define SL_PLACE_SPACE	 SL_BITS64(63, 48)

struct sl_cache_entry {
	uint64_t tag; /* The place of the line's last byte, so 0 is an empty entry. */
	uint64_t use; /* Twice the time of its last use, plus 1 if it is dirty. */
};

struct sl_cache {
	struct sl_cache_entry *entries;
	/*
	 * Where each line was last seen, by the low bits of its number. With these a hit needs no
	 * search, whose length the host could not predict.
	 */
	uint32_t *hints;
	uint64_t line_mask, hint_mask, set_mask;
	uint64_t time;
	unsigned int line_shift, ways;
};

enum sl_status sl_cache_init(struct sl_cache *cache, const struct sl_cache_geometry *geometry,
			     struct sl_error *err);
void sl_cache_release(struct sl_cache *cache);

static inline uint64_t sl_cache_tag(const struct sl_cache *cache, uint64_t place)
{
	return place | cache->line_mask;
}

static inline uint32_t *sl_cache_hint(const struct sl_cache *cache, uint64_t place)
{
	return &cache->hints[place >> cache->line_shift & cache->hint_mask];
}

static inline void sl_cache_use(struct sl_cache *cache, struct sl_cache_entry *entry, bool dirties)
{
	cache->time += 2;
	entry->use = cache->time | (entry->use & 1) | dirties;
}

/* Uses the line if it is where it was last seen. If it is not, call sl_cache_search(). */
static inline bool sl_cache_try(struct sl_cache *cache, uint64_t place, bool dirties)
{
	struct sl_cache_entry *entry = &cache->entries[*sl_cache_hint(cache, place)];

	if (SL_UNLIKELY(entry->tag != sl_cache_tag(cache, place)))
		return false;
	sl_cache_use(cache, entry, dirties);
	return true;
}

struct sl_cache_outcome {
	bool missed;
	uint64_t written_back; /* A place in the dirty line that made room, or 0. */
};

/* Uses the line, bringing it in if need be. */
static inline struct sl_cache_outcome sl_cache_search(struct sl_cache *cache, uint64_t place,
						      bool dirties)
{
	uint32_t first = (uint32_t)(place >> cache->line_shift & cache->set_mask) * cache->ways;
	uint64_t tag = sl_cache_tag(cache, place), oldest = UINT64_MAX;
	struct sl_cache_outcome outcome = { 0 };
	struct sl_cache_entry *entry;
	uint32_t chosen = first;

	/* The line itself ranks before any victim. */
	for (uint32_t at = first; at < first + cache->ways; at++) {
		uint64_t rank =
			(cache->entries[at].use + 1) & -(uint64_t)(cache->entries[at].tag != tag);

		chosen = rank < oldest ? at : chosen;
		oldest = SL_MIN(rank, oldest);
	}
	entry = &cache->entries[chosen];
	if (entry->tag != tag) {
		outcome = (struct sl_cache_outcome){ true, entry->use & 1 ? entry->tag : 0 };
		*entry = (struct sl_cache_entry){ .tag = tag };
	}
	*sl_cache_hint(cache, place) = chosen;
	sl_cache_use(cache, entry, dirties);
	return outcome;
}

static inline struct sl_cache_outcome sl_cache_touch(struct sl_cache *cache, uint64_t place,
						     bool dirties)
{
	if (sl_cache_try(cache, place, dirties))
		return (struct sl_cache_outcome){ 0 };
	return sl_cache_search(cache, place, dirties);
}

#endif
