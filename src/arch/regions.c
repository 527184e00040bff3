#include "arch/regions.h"

#include "base/search.h"

const struct sl_region *sl_regions_find(const struct sl_regions *regions, uint64_t address)
{
	const size_t after = regions ? sl_vec_count_up_to(&regions->list, start, address) : 0;

	return after && address < regions->list.items[after - 1].end
		       ? &regions->list.items[after - 1]
		       : NULL;
}
