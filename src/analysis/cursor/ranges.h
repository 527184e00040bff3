/* The decoder's regions and ranges as places in images, which attribution.h makes them. */
#ifndef SL_ANALYSIS_CURSOR_RANGES_H
#define SL_ANALYSIS_CURSOR_RANGES_H

#include <sightline/decode.h>

#include "image/address_space.h"

/* Its .patch is the region's bytes, wherever those came from. */
static inline struct sl_mapping sl_mapping_of_region(const struct sl_code_region *region)
{
	return (struct sl_mapping){ region->address, region->address + region->size,
				    (struct sl_image *)region->image, region->offset,
				    region->bytes };
}

/* Of its first instruction, in its image. */
static inline uint64_t sl_range_offset(const struct sl_range *range)
{
	return range->start - range->region->address + range->region->offset;
}

#endif
