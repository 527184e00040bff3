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

/* An entry is the place of a line's first byte, plus these. */
#define SL_CACHE_VALID SL_BIT64(1)
#define SL_CACHE_DIRTY SL_BIT64(0)

struct sl_cache {
	uint64_t *entries; /* Each set has its most recently used first. */
	uint64_t line_size, set_mask;
	unsigned int line_shift, ways;
};

enum sl_status sl_cache_init(struct sl_cache *cache, const struct sl_cache_geometry *geometry,
			     struct sl_error *err);
void sl_cache_release(struct sl_cache *cache);

static inline uint64_t sl_cache_line(const struct sl_cache *cache, uint64_t place)
{
	return sl_round_down(place, cache->line_size);
}

/*
 * Brings the line of @place to the front of its set, and marks it with @dirty, which is 0 or
 * SL_CACHE_DIRTY. Returns whether it was there; if not, *@evicted is the entry that made room.
 */
static inline bool sl_cache_touch(const struct sl_cache *cache, uint64_t place, uint64_t dirty,
				  uint64_t *evicted)
{
	uint64_t *set =
		cache->entries + (place >> cache->line_shift & cache->set_mask) * cache->ways;
	uint64_t wanted = sl_cache_line(cache, place) | SL_CACHE_VALID;
	uint64_t entry = set[0];

	for (unsigned int way = 1; (entry & ~SL_CACHE_DIRTY) != wanted; way++) {
		uint64_t newer = entry;

		if (way == cache->ways) {
			*evicted = entry;
			set[0] = wanted | dirty;
			return false;
		}
		entry = set[way];
		set[way] = newer;
	}
	set[0] = entry | dirty;
	return true;
}

#endif
