#include "kernel/ring.h"

#include <string.h>

static struct sl_ring_span span_between(const uint8_t *memory, size_t size, uint64_t tail,
					uint64_t head)
{
	struct sl_ring_span span = { .size = (size_t)SL_MIN(head - tail, size) };
	size_t start;

	span.position = head - span.size;
	if (!span.size)
		return span;
	start = span.position & (size - 1);
	span.parts[0].bytes = memory + start;
	span.parts[0].size = SL_MIN(span.size, size - start);
	span.parts[1].bytes = memory;
	span.parts[1].size = span.size - span.parts[0].size;
	return span;
}

struct sl_ring_span sl_ring_peek(const struct sl_ring *ring)
{
	return span_between(ring->data, ring->data_size, ring->control->data_tail,
			    __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE));
}

void sl_ring_consume(struct sl_ring *ring, const struct sl_ring_span *span)
{
	__atomic_store_n(&ring->control->data_tail, span->position + span->size, __ATOMIC_RELEASE);
}

struct sl_ring_span sl_ring_peek_aux(const struct sl_ring *ring, uint64_t from)
{
	return span_between(ring->aux, ring->aux_size, from,
			    __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE));
}

void sl_ring_consume_aux(struct sl_ring *ring, const struct sl_ring_span *span)
{
	__atomic_store_n(&ring->control->aux_tail, span->position + span->size, __ATOMIC_RELEASE);
}

/* Records are whole words, so a header never wraps. */
const struct perf_event_header *sl_ring_next(const struct sl_ring_span *span, size_t *offset,
					     union sl_record_copy *copy)
{
	const size_t at = *offset, first = span->parts[0].size;
	const struct perf_event_header *record;

	if (!sl_fits(at, sizeof(*record), span->size))
		return NULL;
	record = (const void *)(at < first ? span->parts[0].bytes + at
					   : span->parts[1].bytes + (at - first));
	if (record->size < sizeof(*record) || !sl_fits(at, record->size, span->size))
		return NULL;
	*offset += record->size;
	if (at >= first || *offset <= first)
		return record;
	memcpy(copy, record, first - at);
	memcpy((uint8_t *)copy + (first - at), span->parts[1].bytes, *offset - first);
	return &copy->header;
}
