/*
 * A set-associative, write-back cache that evicts the least recently used line. With a page for a
 * line it is a TLB. It holds virtual addresses, tagged with their address space.
 */
#ifndef SL_TIMING_CACHE_H
#define SL_TIMING_CACHE_H

#include "arch/geometry.h"
#include "base/error.h"
#include "timing/memory/parts.h"

struct sl_cache_entry {
	uint64_t tag; /* The place of the line's last byte, so 0 is an empty entry. */
	uint64_t used;
	uint8_t dirty;
};

struct sl_cache {
	struct sl_cache_entry *entries; /* One that stays empty, then the sets. */
	/*
	 * By the low bits of a line's number: the offset of the entry that holds it, or another
	 * line with those bits, or nothing. With these a hit needs no search.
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

static inline uint32_t *sl_cache_hint(const struct sl_cache *cache, uint64_t address)
{
	return &cache->hints[address >> cache->line_shift & cache->hint_mask];
}

static inline struct sl_cache_entry *sl_cache_hinted(const struct sl_cache *cache, uint64_t address)
{
	return (void *)((char *)cache->entries + *sl_cache_hint(cache, address));
}

/* Whether sl_cache_try() would find the line. */
static inline bool sl_cache_knows(const struct sl_cache *cache, uint64_t place)
{
	return sl_cache_hinted(cache, place)->tag == sl_cache_tag(cache, place);
}

static inline void sl_cache_use(struct sl_cache *cache, struct sl_cache_entry *entry,
				uint8_t dirties)
{
	entry->used = ++cache->time;
	entry->dirty |= dirties;
}

/*
 * Uses the line, if the hints know it and it holds all from @address to the place @last. If not,
 * call sl_cache_search().
 */
static inline bool sl_cache_try(struct sl_cache *cache, uint64_t address, uint64_t last,
				uint8_t dirties)
{
	struct sl_cache_entry *entry = sl_cache_hinted(cache, address);

	if (SL_UNLIKELY(entry->tag != sl_cache_tag(cache, last)))
		return false;
	sl_cache_use(cache, entry, dirties);
	return true;
}

struct sl_cache_outcome {
	bool missed;
	uint64_t written_back; /* A place in the dirty line that made room, or 0. */
};

/* Uses the line, bringing it in if need be. */
struct sl_cache_outcome sl_cache_search(struct sl_cache *cache, uint64_t place, uint8_t dirties);

static inline struct sl_cache_outcome sl_cache_touch(struct sl_cache *cache, uint64_t place,
						     uint8_t dirties)
{
	if (sl_cache_try(cache, place, place, dirties))
		return (struct sl_cache_outcome){ 0 };
	return sl_cache_search(cache, place, dirties);
}

#endif
