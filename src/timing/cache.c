#include "timing/cache.h"

#include <stdlib.h>

#define LEAST_HINTS 1024

enum sl_status sl_cache_init(struct sl_cache *cache, const struct sl_cache_geometry *geometry,
			     struct sl_error *err)
{
	size_t lines = (size_t)geometry->sets * geometry->ways, hints = LEAST_HINTS;

	while (hints < 4 * lines)
		hints *= 2;
	*cache = (struct sl_cache){
		.entries = calloc(1 + lines, sizeof(*cache->entries)),
		.hints = calloc(hints, sizeof(*cache->hints)),
		.line_mask = geometry->line_size - 1,
		.hint_mask = hints - 1,
		.set_mask = geometry->sets - 1,
		.line_shift = (unsigned int)__builtin_ctz(geometry->line_size),
		.ways = geometry->ways,
	};
	if (cache->entries && cache->hints)
		return SL_OK;
	sl_cache_release(cache);
	return sl_fail_memory(err);
}

void sl_cache_release(struct sl_cache *cache)
{
	free(cache->entries);
	free(cache->hints);
	*cache = (struct sl_cache){ 0 };
}

/* The entry that has @tag, or else the least recently used. */
static struct sl_cache_entry *choose(const struct sl_cache *cache, uint64_t tag)
{
	struct sl_cache_entry *set =
		cache->entries + 1 + (tag >> cache->line_shift & cache->set_mask) * cache->ways;
	struct sl_cache_entry *victim = set;
	uint64_t oldest = UINT64_MAX;

	for (struct sl_cache_entry *entry = set; entry < set + cache->ways; entry++) {
		if (entry->tag == tag)
			return entry;
		victim = entry->used < oldest ? entry : victim;
		oldest = SL_MIN(entry->used, oldest);
	}
	return victim;
}

struct sl_cache_outcome sl_cache_search(struct sl_cache *cache, uint64_t place, uint8_t dirties)
{
	uint64_t tag = sl_cache_tag(cache, place);
	struct sl_cache_entry *entry = choose(cache, tag);
	struct sl_cache_outcome outcome = { 0 };

	if (entry->tag != tag) {
		outcome = (struct sl_cache_outcome){ true, entry->tag * entry->dirty };
		*sl_cache_hint(cache, entry->tag) = 0;
		entry->tag = tag;
		entry->dirty = false;
	}
	*sl_cache_hint(cache, place) = (uint32_t)((char *)entry - (char *)cache->entries);
	sl_cache_use(cache, entry, dirties);
	return outcome;
}
