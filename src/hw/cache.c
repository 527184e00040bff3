#include "hw/cache.h"

#include <stdlib.h>

enum sl_status sl_cache_init(struct sl_cache *cache, const struct sl_cache_geometry *geometry,
			     struct sl_error *err)
{
	*cache = (struct sl_cache){
		.entries = calloc((size_t)geometry->sets * geometry->ways, sizeof(*cache->entries)),
		.line_size = geometry->line_size,
		.line_shift = (unsigned int)__builtin_ctz(geometry->line_size),
		.set_mask = geometry->sets - 1,
		.ways = geometry->ways,
	};
	return cache->entries ? SL_OK : sl_fail_memory(err);
}

void sl_cache_release(struct sl_cache *cache)
{
	free(cache->entries);
	cache->entries = NULL;
}
