#include "timing/memory/level1.h"

/* A TLB is slow to search, so it has enough that a stack and a heap seldom meet in one. */
#define LEAST_HINTS	4096
#define LEAST_TLB_HINTS 16384

static size_t count_entries(const struct sl_level1 *cache)
{
	return (cache->set_mask + 1) * cache->ways;
}

bool sl_level1_init(struct sl_level1 *cache, const struct sl_cache_geometry *geometry)
{
	size_t hints = geometry->line_size < SL_PAGE_SIZE ? LEAST_HINTS : LEAST_TLB_HINTS;

	*cache = (struct sl_level1){
		.line_mask = geometry->line_size - 1,
		.set_mask = geometry->sets - 1,
		.line_shift = (unsigned int)__builtin_ctz(geometry->line_size),
		.ways = geometry->ways,
	};
	while (hints < 4 * count_entries(cache))
		hints *= 2;
	cache->hint_mask = hints - 1;
	/* The entries follow the hints, where there is room to align them. */
	cache->hints = calloc(1, hints * sizeof(*cache->hints) +
					 (2 + count_entries(cache)) * sizeof(*cache->entries));
	if (cache->hints)
		cache->entries = (void *)sl_round_up((uintptr_t)(cache->hints + hints),
						     sizeof(*cache->entries));
	return cache->hints;
}

void sl_level1_release(struct sl_level1 *cache)
{
	free(cache->hints);
}

void sl_level1_clear(struct sl_level1 *cache)
{
	memset(cache->entries + 1, 0, count_entries(cache) * sizeof(*cache->entries));
}
