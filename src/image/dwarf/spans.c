#include "image/dwarf/spans.h"

#include "base/bits.h"
#include "base/search.h"

static int compare_spans(const void *left, const void *right)
{
	const struct sl_span *a = left, *b = right;

	if (a->start != b->start)
		return SL_COMPARE(a->start, b->start);
	return a->end != b->end ? SL_COMPARE(b->end, a->end) : SL_COMPARE(a->owner, b->owner);
}

/* The innermost span around @address, among the first @count. */
static uint32_t span_around(const sl_spans *spans, size_t count, uint64_t address)
{
	uint32_t index = count ? (uint32_t)count - 1 : SL_NO_SPAN;

	while (index != SL_NO_SPAN && spans->items[index].end <= address)
		index = spans->items[index].outer;
	return index;
}

void sl_spans_sort(sl_spans *spans)
{
	sl_vec_sort(spans, compare_spans);
	for (size_t i = 0; i < spans->count; i++)
		spans->items[i].outer = span_around(spans, i, spans->items[i].start);
}

uint32_t sl_spans_owner(const sl_spans *spans, uint64_t address)
{
	uint32_t index = span_around(spans, sl_vec_count_up_to(spans, start, address), address);

	return index == SL_NO_SPAN ? SL_NO_SPAN : spans->items[index].owner;
}
