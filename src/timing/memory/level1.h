/*
 * A level 1 cache or TLB: set-associative, and evicting what was least recently used. Nearly every
 * instruction looks into one, so a table of hints finds a hit with no search.
 */
#ifndef SL_TIMING_MEMORY_LEVEL1_H
#define SL_TIMING_MEMORY_LEVEL1_H

#include "arch/geometry.h"

/* Two fill one of the host's lines. */
struct sl_level1_entry {
	uint64_t tag;  /* Its last byte: a line's place, or a page's address. 0 if it is empty. */
	uint64_t used; /* When, by its core's count of uses. */
	union {
		struct {
			uint64_t ready;	 /* The cycle at which it arrives. */
			bool dirty;	 /* If so, no other core has the line. */
			bool prefetched; /* And not yet used. No hint leads to such a line. */
			bool contested; /* It came back from another core, and was needed all along.
					 */
			uint8_t source; /* An enum sl_memory_level. */
		};
		struct {
			uint64_t mask;	 /* The page's size, less one. */
			uint64_t offset; /* From an address to its place. */
		};
	};
};

struct sl_level1 {
	struct sl_level1_entry *entries; /* One that stays empty, then the sets. */
	/*
	 * By the low bits of a line's or page's address: the index of the entry that was last used
	 * for such an address, or 0. They need no translation, so both look-ups start at once.
	 */
	uint16_t *hints;
	uint64_t line_mask, hint_mask, set_mask;
	unsigned int line_shift, ways;
};

/* False if there is no memory. Release it either way. */
bool sl_level1_init(struct sl_level1 *cache, const struct sl_cache_geometry *geometry);
void sl_level1_release(struct sl_level1 *cache);
void sl_level1_clear(struct sl_level1 *cache);

static inline uint16_t *sl_level1_hint(const struct sl_level1 *cache, uint64_t address)
{
	return &cache->hints[address >> cache->line_shift & cache->hint_mask];
}

static inline struct sl_level1_entry *sl_level1_hinted(const struct sl_level1 *cache,
						       uint64_t address)
{
	return &cache->entries[*sl_level1_hint(cache, address)];
}

/* In a cache with more entries than a hint can tell apart, it may lead to a wrong one. */
static inline void sl_level1_point(struct sl_level1 *cache, uint64_t address,
				   const struct sl_level1_entry *entry)
{
	*sl_level1_hint(cache, address) = (uint16_t)(entry - cache->entries);
}

/* In the set of line or page @number: the entry that has @tag, or else the least recently used. */
static inline struct sl_level1_entry *sl_level1_choose(const struct sl_level1 *cache,
						       uint64_t number, uint64_t tag)
{
	struct sl_level1_entry *set = cache->entries + 1 + (number & cache->set_mask) * cache->ways;
	struct sl_level1_entry *victim = set;
	uint64_t oldest = UINT64_MAX;

	for (struct sl_level1_entry *entry = set; entry < set + cache->ways; entry++) {
		if (entry->tag == tag)
			return entry;
		victim = entry->used < oldest ? entry : victim;
		oldest = SL_MIN(entry->used, oldest);
	}
	return victim;
}

/* The same, for the line that holds @place. */
static inline struct sl_level1_entry *sl_level1_choose_line(const struct sl_level1 *cache,
							    uint64_t place)
{
	return sl_level1_choose(cache, place >> cache->line_shift, place | cache->line_mask);
}

static inline bool sl_level1_holds(const struct sl_level1 *cache,
				   const struct sl_level1_entry *line, uint64_t place)
{
	return line->tag == (place | cache->line_mask);
}

#endif
