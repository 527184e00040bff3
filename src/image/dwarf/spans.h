/* Ranges of addresses that may lie inside each other, as inlined calls do. */
#ifndef SL_IMAGE_DWARF_SPANS_H
#define SL_IMAGE_DWARF_SPANS_H

#include <stdint.h>

#include "base/vec.h"

#define SL_NO_SPAN UINT32_MAX

struct sl_span {
	uint64_t start, end;
	uint32_t owner;
	uint32_t outer; /* The span around this one. Sorting fills it in. */
};

/* Once sorted, those inside a span follow it. */
typedef SL_VEC(struct sl_span) sl_spans;

/* Of two with the same addresses, the higher owner is the inner. */
void sl_spans_sort(sl_spans *spans);
/* The owner of the innermost span around @address, or SL_NO_SPAN. */
uint32_t sl_spans_owner(const sl_spans *spans, uint64_t address);

#endif
