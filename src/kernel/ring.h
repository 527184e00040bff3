/* The reader's side of an event's data and AUX rings. */
#ifndef SL_KERNEL_RING_H
#define SL_KERNEL_RING_H

#include "arch/perf.h"

struct sl_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data, *aux;
	size_t data_size, aux_size;
};

/* What a ring holds: in two parts if it wraps round the end, else the second is empty. */
struct sl_ring_span {
	uint64_t position; /* Of its first byte. Positions only grow. */
	size_t size;
	struct {
		const uint8_t *bytes;
		size_t size;
	} parts[2];
};

/* The whole records that are waiting. They stay valid until they are consumed. */
struct sl_ring_span sl_ring_peek(const struct sl_ring *ring);
void sl_ring_consume(struct sl_ring *ring, const struct sl_ring_span *span);

/* The AUX bytes from position @from to the head; after an overwrite, those that are left. */
struct sl_ring_span sl_ring_peek_aux(const struct sl_ring *ring, uint64_t from);
/* Not for a snapshot. */
void sl_ring_consume_aux(struct sl_ring *ring, const struct sl_ring_span *span);

/* Room for a record that wraps. */
union sl_record_copy {
	struct perf_event_header header;
	uint64_t words[(SL_PERF_RECORD_MAX + 1) / 8];
};

/* The record at *@offset in a data span, or NULL at its end. Advances *@offset, from 0. */
const struct perf_event_header *sl_ring_next(const struct sl_ring_span *span, size_t *offset,
					     union sl_record_copy *copy);

#endif
