#include "hw/cache.h"

#include <stdlib.h>

#define LEAST_HINTS 1024

enum sl_status sl_cache_init(struct sl_cache *cache, const struct sl_cache_geometry *geometry,
			     struct sl_error *err)
{
	size_t lines = (size_t)geometry->sets * geometry->ways, hints = LEAST_HINTS;

	while (hints < 4 * lines)
		hints *= 2;
	*cache = (struct sl_cache){
		.entries = calloc(lines, sizeof(*cache->entries)),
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
