#include "arch/regions.h"

#include "base/search.h"

const struct sl_region *sl_regions_find(const struct sl_regions *regions, uint64_t address)
{
	const size_t after = regions ? sl_vec_count_up_to(&regions->list, start, address) : 0;

	return after && address < regions->list.items[after - 1].end
		       ? &regions->list.items[after - 1]
		       : NULL;
}

/* Puts @region in the place of all that it overlaps. */
static bool replace(struct sl_regions *regions, struct sl_region region)
{
	struct sl_region parts[3], *list;
	size_t first = sl_vec_count_up_to(&regions->list, end, region.start), count = 0;
	const size_t end = sl_vec_count_up_to(&regions->list, start, region.end - 1);

	if (first == end && region.kind == SL_REGION_NONE)
		return true;
	if (!sl_vec_reserve(&regions->list, regions->list.count + 2))
		return false;
	list = regions->list.items;
	if (first < end && list[first].start < region.start) {
		parts[count] = list[first];
		parts[count++].end = region.start;
	}
	if (region.kind != SL_REGION_NONE)
		parts[count++] = region;
	if (first < end && list[end - 1].end > region.end) {
		parts[count] = list[end - 1];
		parts[count++].start = region.end;
	}
	memmove(list + first + count, list + end, (regions->list.count - end) * sizeof(*list));
	memcpy(list + first, parts, count * sizeof(*list));
	regions->list.count += count - (end - first);
	regions->version++;
	return true;
}

/* Memory that the board has not heard of was anonymous but small, or else is seldom moved. */
static struct sl_region moved(const struct sl_regions *regions, uint64_t from, struct sl_region to)
{
	const struct sl_region *old = sl_regions_find(regions, from);

	to.kind = old ? old->kind : SL_REGION_ANONYMOUS;
	to.offset = old ? old->offset + from - to.start : 0;
	return to;
}

bool sl_regions_change(struct sl_regions *regions, enum sl_region_change change,
		       const struct sl_region_range *range, uint32_t space)
{
	const struct sl_region *old = sl_regions_find(regions, range->start);
	struct sl_region region = { .start = range->start,
				    .end = sl_round_up(range->start + range->length,
						       SL_PAGE_SIZE) };

	switch (change) {
	case SL_CHANGE_UNMAP:
		break;
	case SL_CHANGE_DETACH:
		region.end = old ? old->end : 0;
		break;
	case SL_CHANGE_ANONYMOUS:
		region.kind = SL_REGION_ANONYMOUS;
		break;
	case SL_CHANGE_SHARE:
	case SL_CHANGE_SHARE_ANONYMOUS:
		region.kind = SL_REGION_SHARED;
		region.offset = change == SL_CHANGE_SHARE ? range->offset - range->start
							  : SL_FIELD(SL_BITS64(60, 48), space);
		break;
	case SL_CHANGE_ADVISE_HUGE:
	case SL_CHANGE_ADVISE_SMALL:
		if (old && old->kind == SL_REGION_SHARED)
			return true;
		region.kind = change == SL_CHANGE_ADVISE_HUGE ? SL_REGION_HUGE : SL_REGION_NONE;
		break;
	case SL_CHANGE_MOVE:
		region = moved(regions, range->offset, region);
		break;
	}
	return region.end <= region.start || replace(regions, region);
}

bool sl_regions_copy(struct sl_regions *to, const struct sl_regions *from)
{
	SL_VEC_EACH(region, &from->list)
		if (!sl_vec_push(&to->list, *region))
			return false;
	return true;
}
